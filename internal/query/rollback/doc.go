// Package rollback works out what undoing some of a world's events would change, and what stands in the way.
//
// # The goal
//
// Support picks events, such as all that one player did last night. Each part of a thing that they wrote, such as
// a chest's gold, should be as it was before. But the world has moved on. Things were renamed, slots were loaded,
// trees have regrown, and other players have built on what the picked events did. Their work must stay.
//
// # The trace
//
// A [Trace] folds the log again from the first picked event, and compares the world before and after each fact.
// So it needs to know nothing of what a kind of event does. For each thing that a picked event has changed it keeps
// an entry (entry.go):
//
//   - the thing as it would be without the picked events, its earlier self;
//   - a mark on each part that they wrote, which lists them;
//   - on a mark, any later event that wrote that part again. That is an obstacle, unless it only added to a number.
//
// An update takes the earlier selves along by the very code that takes the world's records (carry.go).
// It also notes the others' records that went elsewhere only for the picked events' sake (displaced.go).
// A load brings back the entries as they were at the save.
//
// # The plan
//
// [Trace.Plan] wishes for each thing as it is now, but with the marked parts of its earlier self. A part with an
// obstacle is a conflict instead. The package planner then makes the wishes fit together.
//
// The invariant: unless it is forced, a plan changes no part whose last write wasn't picked, but to give back a sum.
package rollback
