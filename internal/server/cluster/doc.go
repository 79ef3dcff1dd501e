// Package cluster has several nodes serve the same worlds, by following JetStream streams that order the writes.
//
// It is a replicated state machine in which no node leads. JetStream orders and replicates. Deciding and folding are
// deterministic, so nodes that apply the same messages in the same order build the same log.
//
//	request ─▶ proposer ─▶ stream ─▶ reader ─▶ applier ─▶ backlog ─▶ commit, with the cursor
//	              ▲           └─▶ the other nodes' readers              │
//	              └───────────────────── result ────────────────────────┘
//
// # The stream
//
// Each world belongs to one partition, and each partition has one stream. A node keeps a follower, with a store of its
// own, for each partition that it follows. A write is never applied where it arrives. The follower's proposer publishes
// it as an entry of a message, and the write gets its answer when that follower meets it in the stream. So all that
// deciding depends on travels in the message, even the time.
//
// # The cursor
//
// The cursor says how far a store has followed: the last whole message, how many entries of the next, and which writes
// before that are deferred. It is committed in the same transaction as the writes that it covers. After a crash or a
// failed commit, the follower reads it back and goes on from there, so it applies each entry exactly once. There is no
// JetStream consumer, whose position could disagree with the file's.
//
// # Windows
//
// The follower reads many messages at once, and commits their entries together, as a window. It ends a window early
// before an entry that may need to read what the window holds. A commit doesn't wait long for a slow world, whose
// writes it defers: see backlog.go, and shared.go for what must wait for those. Nodes cut their windows at different
// places and defer different writes, which changes nothing in a world's log.
//
// # Barriers
//
// A follower may lag, and another node may have acknowledged a write that it has yet to apply. So before it answers a
// read it sends a barrier, which is a place in a message and nothing more. The stream orders that after every write
// that had a receipt. Once the follower has met its own barrier, and has committed the earlier writes that the read
// concerns, it can answer. A follower that has started or stalled passes a barrier before it serves at all. Before its
// first, it makes sure that no peer has applied more than the stream holds, and it stops serving if it later hears of
// one that has: see setback.go.
//
// # Stalls and halts
//
// After an error that may pass, such as a full disk, a follower stalls: it leaves requests to the other nodes, and
// tries again from its stored cursor. When it can't go on without risking another log than its peers', it halts for
// good. That is so if the stream has a hole or was made anew, if a message is from a later version, or if the digests
// that followers exchange show that its log already differs.
//
// An entry that no node would send is passed over, as every follower finds the same fault in it. One that is well
// formed and still stalls or kills them all takes an operator: see [Operator.Skip].
//
// # Upgrades
//
// Each message has the version of the rules that it is to be decided by, and a version begins at one place in the
// stream. Older nodes drain up to there, and newer ones go on from there. semantics.go explains it.
//
// # The invariant
//
// A follower's log is what it began with, plus exactly the entries that its stored cursor has passed and not deferred,
// each applied once and in its world's order. It may be behind, but it loses no entry, and it answers no write before
// that is on its disk.
//
// # Goroutines
//
// For each follower, one goroutine reads and commits, and it alone touches the cursor. Each turn has one more. Two
// publish, one fails the proposals that have waited too long, and one starts and stops serving. They share the proposer
// and the progress, each of which has a lock, and nothing else is locked under either. Of the node's own goroutines one
// reports, one compares digests and trims the streams, and one for each connection moves that off a broker that is cut
// off.
package cluster
