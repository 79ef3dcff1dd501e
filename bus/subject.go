// Package bus names Coppice's NATS subjects and opens connections that suit them.
//
// Game servers use the package shard below it.
package bus

// Subject returns the address of a world's verb, such as coppice.v1.demo.append.
// The caller checks the world's name with events.CheckWorld.
func Subject(world, verb string) string {
	return "coppice.v1." + world + "." + verb
}

// NoWorld stands in a subject for the world when a verb asks about the whole service.
const NoWorld = "_"
