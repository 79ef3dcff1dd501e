// Package events is Coppice's schema: the messages that travel between shards
// and the service, the checks that they must pass, their limits, and the codes
// of errors and issues.
//
// The messages are generated from the protobuf files under schema/.
package events
