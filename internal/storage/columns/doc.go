// Package columns stores some consecutive records of a world in far fewer bytes than their own, and gives those back.
//
// Most of a record repeats: the tags, the lengths, and the names of a few actors, components and meshes. So a record
// is cut into pieces, such as an event or an entry of a regrowth. A piece's values are taken out, and go to columns
// of their like. What is left is a template with holes, which many pieces share. A removal is then the numbers of its
// template, level, player and instance, and a time.
//
// The invariant is that [Reader.Read] returns exactly the bytes that [Writer.Add] was given, whatever they are, since
// the hash chain is over those. That holds because nothing is decoded and encoded again. A hole is only a range of
// bytes, and a hole in the wrong place costs room and nothing else. So the reader knows no protobuf, and layout.go,
// which says where the holes are, may change freely. All that follows is stored, and must not.
//
// # Format
//
// Numbers are varints, and a string is its length and its bytes. The encoding is each column as a string, in the
// order of [table.columns]. The column of records has two numbers for each: its events and its size. Their bytes are
// those of the pieces, one after the other, and each piece is one use of a template.
//
// Templates, names and levels are dictionaries, of two columns each: their entries, in the order of their first use,
// and their uses. A use is 0 for the next new entry, or else an earlier one's number, counting from 1.
//
//   - A template's entry is its holes as a string, its size, and all its bytes that are in no hole. A hole is three
//     numbers: its distance from the end of the last hole, its size, and its [source].
//   - A name's or a level's entry is the number of bytes with which it begins as the last entry does, and then as many
//     more as fill its hole.
//
// A place is a number in the column of instances. That is 0 for the next bytes of the column of places. Otherwise it
// is one more than a number in the [design.PlaceList] of the level that was last used.
package columns
