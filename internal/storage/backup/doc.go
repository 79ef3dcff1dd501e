// Package backup keeps a folder or an S3 bucket close behind a running service, and finds what to restore from there.
//
// A place holds this:
//
//	000002-4f1c09be77a3d250/                                  an era
//	    service.json
//	    p000-a-K3JQ7WXM/                                      a line: partition 0, as node a has it
//	        000000000001-000000000000-TIME-POSITION.whole
//	        000000000002-000000000001-TIME-POSITION.piece     number 2, with what changed after number 1
//
// An era is one history. A restored folder reuses seqs, so it begins the next era, and writes nothing into an earlier
// one. The eras of one service and its restored successors are a family, and a place takes only one family.
//
// A line is what one data file has shipped. Nobody else adds to it, so a cluster's nodes need no agreement: each keeps
// a line for each of its partitions, and a restore takes the one that is furthest on.
//
// Each file is an ordinary backup, appears whole or not at all, and is never written again. Its name says all that a
// plan needs. A line's files are numbered in the order in which their contents were fixed. A piece holds at least what
// changed after the number that it names, which is the last one known to have arrived. So:
//
//   - An upload that failed may be there or not. The next piece covers it.
//   - Pieces go on while a whole backup is on its way, and never depend on its arrival.
//   - A chain is any whole backup, and each later piece that names a number which the chain has reached. A piece that
//     names a later one reveals a gap.
//
// No piece can follow the restore of one world. The whole backup that comes then names a number too, and ends the
// earlier chains there.
package backup
