using Coppice.Tracking;

namespace Coppice
{
    // An added instance with a uid is named by that, so its key needs no predicting. What can go wrong is its addition,
    // which the service leaves out if the uid exists. The game's instance and the log's are then one and the same.
    public sealed partial class Tracker
    {
        private static string? NullIfEmpty(string? uid) => string.IsNullOrEmpty(uid) ? null : uid;

        private Record? IndexedUnder(string? uid) => uid == null ? null : _records.Find(_uids.Find(uid));

        /// <summary>
        /// Returns the record of the instance that has a uid, or will once the pending edits are logged.
        /// </summary>
        private Record? WithUid(string? uid) =>
            IndexedUnder(uid) is { WillStand: true } record ? record : null;

        /// <summary>Gives a record the uid that the log has for it.</summary>
        private void NoteUid(Record record, string? uid)
        {
            if (record.Uid != uid)
            {
                DropUid(record);
            }
            record.Uid = uid;
            // An addition that is pending comes after whatever the log has shown.
            if (uid != null && IndexedUnder(uid)?.Pending == null)
            {
                _uids.Set(uid, record.Id);
            }
        }

        private void DropUid(Record record)
        {
            if (record.Uid is { } uid && _uids.Find(uid) == record.Id)
            {
                _uids.Remove(uid);
            }
        }
    }
}
