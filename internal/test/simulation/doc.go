// Package simulation mixes every feature at random, since features fail where they meet.
//
// A run is a seeded list of steps against the service in memory. Three shards play
// on a streamed map and in a cave, with every kind of event. Between their batches
// come updates with renames, loads, rewinds, rollbacks, trims, restarts, forks and
// exports, while the compactor is sometimes prompt and sometimes late. A run that
// fails is shrunk to a short one, and printed step by step.
//
// Beside the service runs the plain fold: each fact applied once, in order, with
// every past state kept. All the ways in which the service avoids that work must
// give the same world.
//
//	build_test.go       the designs, and how an update changes them
//	vocabulary_test.go  how each kind of event is drawn
//	steps_test.go       the steps
//	plain_test.go       the plain fold
//	time_test.go        real time, and that nothing goes early or stays late
//	replay_test.go      that a replay ends alike, or warns
//	invariants_test.go  what must hold after a step
//	moves_test.go       actors that travel, and that each is in one level
//	areas_test.go       the same, of parents, resets and the order of stream-ins
//	regrid_test.go      new grids, and that no update loses what play has made
//	repairs_test.go     repairs, and that an undo leaves an empty diff
//	only_player_test.go that rolling back the only player gives the moment before
//	reverts_test.go     that a revert or a copy makes its part equal, and touches nothing else
//	watcher*_test.go    that a game which follows a repair ends as one that loads the state
//	lines_test.go       a shown state as lines, for those to compare
//	mends_test.go       that a mend of a slot changes just its record, and is loaded as it is shown
//	restores_test.go    backups of the world, and putting one back in its place
//	shards_test.go      leases, a shard's reads, and the levels that an update changes
//
// A new kind of event is drawn by the options on its fields, unless the vocabulary
// has a phrase for it. The test fails if no run ever gets it into the log.
//
// To search further, or to run a failure again:
//
//	go test ./internal/test/simulation -rapid.checks 5000 -rapid.seed 7
package simulation
