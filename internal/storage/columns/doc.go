// Package columns stores some consecutive records of a world in far fewer bytes than their own, and gives those back.
//
// Most of a record repeats: the tags, and the names of a few levels, actors, components and meshes. So each protobuf
// message is cut into its values, which go to columns of their like, and its shape, which is all that is left. A
// removal is then the numbers of two shapes and of a player, a place and a time.
//
// The invariant is that [Read] returns exactly the bytes that [Writer.Add] was given, whatever they are, since the
// hash chain is over those. Nothing is decoded and encoded again. Bytes are only moved, and a message is kept as it is
// from the first field that can't be taken apart.
//
// # Format
//
// Numbers are varints, and a string is its length and its bytes. The encoding is the records' size in all, and then
// each column as a string, in the order of [table.columns].
//
// A dictionary is two columns. Its entries are strings, in the order of their first use. Each use is a number: 0 for
// the next new entry, or else an earlier one's, counting from 1.
//
// There is a dictionary of shapes for each depth of nesting. A shape is a list of steps, and a step is an [op], a
// number that some ops need, and a string. It stands for that string, followed by the value that its op takes from the
// columns. A record is one shape of depth 0.
//
// The reader knows nothing of the schema. So layout.go may change freely, while the rest is stored and must not.
package columns
