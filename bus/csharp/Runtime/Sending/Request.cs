using System;
using System.Collections.Generic;
using System.Linq;
using Coppice.Events;

namespace Coppice.Sending
{
    /// <summary>Successive calls of a batch that are sent together. It gives each its own part of the answer.</summary>
    internal sealed class Request
    {
        private readonly int _first;
        private readonly int _end;

        public Request(GatheredBatch batch, int first, int end)
        {
            Batch = batch;
            _first = first;
            _end = end;
        }

        public GatheredBatch Batch { get; }
        public int Calls => _end - _first;
        public int Events => Each.Sum(call => call.Events);
        public ArraySegment<byte> Bytes => Batch.BytesOf(Batch.Calls[_first], Batch.Calls[_end - 1]);

        private IEnumerable<Call> Each => Enumerable.Range(_first, Calls).Select(i => Batch.Calls[i]);

        /// <summary>
        /// Returns the call that holds the event at fault, if one is, and the error as that call sees it.
        /// </summary>
        public (int Call, CoppiceException Error)? Blame(CoppiceException error)
        {
            for (int i = _first; i < _end; i++)
            {
                int? index = error.Index - Offset(Batch.Calls[i]);
                if (index < Batch.Calls[i].Events)
                {
                    return (i, error.Reworded(error.Message, index));
                }
            }
            return null;
        }

        public void Fail(CoppiceException error, Inbox inbox)
        {
            foreach (Call call in Each)
            {
                Tell(call, null, error, inbox);
            }
            int unawaited = Each.Where(call => !call.Listener.IsAwaited).Sum(call => call.Events);
            if (unawaited > 0)
            {
                inbox.Report(error.Reworded($"sending {unawaited} events: {error.Message}", error.Index));
            }
        }

        public void Succeed(Receipt whole, Inbox inbox)
        {
            foreach (Issue issue in whole.Issues)
            {
                Array.Sort(issue.Indexes);
            }
            uint[] triggerIndexes = whole.Triggers.Select(result => result.Index).ToArray();
            foreach (Call call in Each.Where(call => call.Listener.Answer != null))
            {
                Tell(call, PartOf(whole, triggerIndexes, call), null, inbox);
            }
            foreach (string level in LevelsWithoutAuthority(whole).Distinct())
            {
                inbox.Report(CoppiceException.PutOut(level, "its events there were left out"));
            }

            // Where nobody waits for the receipt, nothing else would tell the game that its play isn't being kept.
            foreach (Issue issue in whole.Issues.Where(IsMistake))
            {
                if (Each.Any(call => !call.Listener.IsAwaited && Renumber(issue.Indexes, call).Length > 0))
                {
                    inbox.Report(new CoppiceException(issue.Code, issue.Message) { Issue = issue });
                }
            }
        }

        private static bool IsMistake(Issue issue) => issue.Code switch
        {
            // If it is stored, the design lacks the instance. Otherwise an added one has gone.
            IssueCode.InstancesNotMatched => issue.Applied == true,

            // A sound game meets these in a race or by the world's rules. NotAuthority is told as PutOut.
            IssueCode.ActorExists or IssueCode.ActorNotFound or IssueCode.AlreadyRemoved or IssueCode.AreaNotFound
                or IssueCode.AutosaveExcludedMap or IssueCode.AutosaveStopped or IssueCode.AutosaveTooSoon
                or IssueCode.BlockNotFound or IssueCode.ComponentExists or IssueCode.ComponentNotFound
                or IssueCode.Insufficient or IssueCode.NameTaken or IssueCode.NotAuthority or IssueCode.NotInLevel
                or IssueCode.SaveBlocked or IssueCode.TriggerNotFound or IssueCode.UidExists
                or IssueCode.Unexpected => false,
            _ => issue.Applied != true,
        };

        private static void Tell(in Call call, Receipt? receipt, CoppiceException? error, Inbox inbox)
        {
            if (call.Listener.Answer is { } answer)
            {
                inbox.Post(() => answer(receipt, error));
            }
        }

        /// <summary>Returns where a call's events begin in the request.</summary>
        private int Offset(in Call call) => call.FirstEvent - Batch.Calls[_first].FirstEvent;

        private Receipt PartOf(Receipt whole, uint[] triggerIndexes, in Call call)
        {
            Receipt part = whole.WithoutLists();
            foreach (Issue issue in whole.Issues)
            {
                uint[] indexes = Renumber(issue.Indexes, call);
                if (indexes.Length > 0 || issue.Indexes.Length == 0)
                {
                    part.Issues.Add(new Issue
                    {
                        Code = issue.Code,
                        Indexes = indexes,
                        Applied = issue.Applied,
                        Message = issue.Message,
                    });
                }
            }
            int next = LowerBound(triggerIndexes, Offset(call));
            foreach (uint index in Renumber(triggerIndexes, call))
            {
                TriggerResult result = whole.Triggers[next];
                result.Index = index;
                part.Triggers.Add(result);
                next++;
            }
            return part;
        }

        /// <summary>Returns those of some sorted indexes that are a call's, counted from its start.</summary>
        private uint[] Renumber(uint[] indexes, in Call call)
        {
            int offset = Offset(call);
            int from = LowerBound(indexes, offset);
            var own = new uint[LowerBound(indexes, offset + call.Events) - from];
            for (int i = 0; i < own.Length; i++)
            {
                own[i] = indexes[from + i] - (uint)offset;
            }
            return own;
        }

        private static int LowerBound(uint[] sorted, int value)
        {
            int found = Array.BinarySearch(sorted, (uint)value);
            while (found > 0 && sorted[found - 1] == value)
            {
                found--;
            }
            return found < 0 ? ~found : found;
        }

        /// <summary>Lists the levels for which events that nobody waits for got NotAuthority.</summary>
        private IEnumerable<string> LevelsWithoutAuthority(Receipt whole) =>
            from issue in whole.Issues
            where issue.Code == IssueCode.NotAuthority
            from call in Each
            let indexes = Renumber(issue.Indexes, call)
            where !call.Listener.IsAwaited && indexes.Length > 0
            let sent = Message.Parse(new Batch(), Batch.BytesOf(call, call))
            from index in indexes
            select sent.Events[(int)index].Level;
    }
}
