// Package scenario holds the behaviour rules' tests: scripts under testdata,
// each run in memory and, unless the tests are short, against the real service
// in every way that it can host the compactor.
//
// A script is a list of commands, each with its input and, after "----", what it
// must print. Comments name the rules that it proves.
//
//	design [level=L]   pushes the design given in YAML; "renames" goes beside it
//	build [regrid=MAP] [replace]
//	                   pushes several levels as one update, a "LEVEL: design" a line; "renames" goes last
//	rules              sets the rules given in YAML
//	send [shard=S] [level=L] [epoch=N] [session=N] [facts]
//	                   sends an event a line, and prints the issues and whatever
//	                   else the log got; with "facts", all that it got
//	show [level=L] [slot=S [memory]] [at=SEQ] [clocks] [with_design]
//	                   prints the state
//	atomic [level=L] [facts]
//	                   sends its lines as one atomic batch
//	state              prints the answer to the request in the input
//	slots              lists the slots
//	shards             lists the shards
//	renew              renews a lease as the input says, and prints the answer and what the log got
//	expire shard=S [began=SEQ]
//	                   has the shard's lease run out, and prints what the log got
//	read               reads as the input says, an event at a time, and prints each one's seq, type and level
//	find, story        ask those verbs what the input says
//	rollback           previews the rollback in the input
//	apply [facts]      applies the last preview
//	wait seconds=N     lets real time pass, and prints what the log got; in such a script no other passes
//	jump seconds=N     in such a script, makes the machine's clock wrong by so much
//	restart            stops the service and starts it again
//	compactor stop     holds back decisions, in memory or where the compactor is external;
//	compactor start    prints what was decided meanwhile
//
// To keep them short, the level is Forest, the component is Foliage/Pines and
// its mesh is SM_Pine unless a script says otherwise. "pines: […]" in a design
// is that component. A place N stands for [N, 0, 0], an extent N for [N, N, N].
//
// After a change of behaviour, `go test ./internal/test/scenario -rewrite` writes the
// new outputs, for you to read in the diff.
package scenario
