// Package stored holds the messages that exist only on disk: the log's records
// and indexes, and snapshots. They are generated from the files under schema/.
package stored
