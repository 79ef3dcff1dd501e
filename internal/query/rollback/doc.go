// Package rollback works out what undoing some of a world's events would change, and what stands in the way.
//
// # The goal
//
// Support picks events, such as all that one player did last night. Each thing
// that they wrote should get back the record that it had before. But the world
// has moved on. Things were renamed, slots were loaded, trees have regrown, and
// other players have built on what the picked events did. Their work must stay.
//
// # The trace
//
// A [Trace] folds the log again from the first picked event. For each write to a
// thing that a picked event has touched, it keeps a step: who wrote, whether that
// was picked, the record before, and the thing's previous step. So each thing has
// a chain of steps, newest first, whose oldest step is a picked one.
//
// The trace needs no names to find a chain. Every record carries the seq that
// last wrote it, through renames, updates and loads. The chain of a record that
// stands today therefore begins at the step with its seq, and a load that brings
// back an old record brings back its old chain. Two cases need more:
//
//   - A step that left no record, such as a regrowth, is an erasure. It is kept
//     under the thing's identity, and counts only if no load has abandoned it.
//   - Values have no seq of their own. Their steps are kept by site.
//
// # The plan
//
// [Trace.Plan] walks each chain from its newest step. The picked steps at its head
// can be undone. The first step that wasn't picked is an obstacle, and the picked
// steps behind it are a conflict: undoing them would undo the obstacle too.
//
//	oldest   picked ◀── other ◀── picked ◀── picked   newest
//	         conflict   obstacle  └─── undone ───┘
//
// The invariant: unless it is forced, a plan gives each thing a record that the
// thing really had, and discards no write that wasn't picked, but for writes that
// have cancelled out.
package rollback
