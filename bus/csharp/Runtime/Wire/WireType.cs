namespace Coppice.Wire
{
    /// <summary>The lowest three bits of a protobuf tag.</summary>
    internal enum WireType
    {
        Varint = 0,
        Fixed64 = 1,
        Delimited = 2,
        Fixed32 = 5,
    }
}
