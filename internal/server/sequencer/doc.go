// Package sequencer is the only writer of the log. It gives each write its place in its world's order, has the
// projection decide and fold it, and answers it once it is on disk.
//
// Two costs shape it. Deciding takes CPU, and must be serial within a world, but worlds are independent. A sync takes
// far longer than a write does, and there is only one file. So worlds apply their writes in parallel, and share syncs:
//
//	Submit ─▶ queue of world A ─▶ turn ─▶ run ─┐
//	Submit ─▶ queue of world B ─▶ turn ─▶ run ─┼─▶ group commit ─▶ one transaction, one sync
//	Submit ─▶ queue of world C ─▶ turn ─▶ run ─┘
//
// # Residents
//
// A resident is a world in memory: its state, its queue and its lock. The residents are a cache over the log. A world
// is rebuilt from a snapshot and the log's tail at its first use, and may be evicted whenever nobody is using it.
//
// # The queue
//
// [Sequencer.Submit] appends a write to its world's queue, and waits. The order of that queue is the order of the
// world's log. The write that finds the queue unserved starts a goroutine, which serves it until it is empty. A world
// thus has at most one writer, and an idle world has none.
//
// # Turns
//
// That goroutine works in turns. A turn is the writes of one world that share a commit:
//
//  1. Lock the resident, and load its state if need be.
//  2. Apply the queued writes one by one. Each changes the state in place, and adds its facts and its outcome to the
//     turn's [store.Run]. A batch whose id is known gets its first answer again instead.
//  3. Offer the run to the group commit. Until that takes it, go on applying the writes that arrive.
//  4. Wait for the sync.
//  5. Unlock the resident, and wake the writes' callers.
//
// The slower the disk, the longer step 3 lasts, and the more writes share the next sync.
//
// # The commit
//
// One goroutine takes the runs that are on offer, and writes them in one transaction. See groupCommit. It then hands
// their facts to those who follow the log. See handover.
//
// # The invariant
//
// Whenever a resident is unlocked, it holds no state, or a state that is the fold of its world's committed log.
//
// Between steps 2 and 4 the state is ahead of the disk, but the turn holds the lock, so neither a reader nor a receipt
// can show what a crash would lose. Nothing is ever undone in memory. If a write fails midway or a commit fails, the
// turn drops the state, and the next use rebuilds it from the log.
//
// # In a cluster
//
// A stream gives the writes their order, so a follower takes the place of the queues and the group commit. It runs
// turns with [Sequencer.Apply], and commits those that have ended with [Sequencer.Follow]. The invariant is the same.
//
// # Locks
//
// A resident's lock is held across a sync, and comes before those of the store. Only a follower holds those of
// several residents, and each store has one. The locks of the queues, of the table of residents and of the snapshot
// queue are leaves: nothing else is locked under them.
package sequencer
