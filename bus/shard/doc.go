// Package shard is the client for game servers.
//
// A [Client] writes one shard's events to one world. It gathers them into
// batches, keeps their order, and sends each batch again under the same id
// until the service answers, so a restart or a lost connection neither drops an
// event nor stores it twice. It also loads levels and watches what happens to
// them afterwards.
//
// A [Level] keeps an engine's instance lists in step with the world, through a
// [Tracker] for each component, which turns the engine's indexes into keys and back.
//
// Without [Options.Outbox] the buffer is in memory, and an event is safe from a
// crash of the game server only once its receipt has come. The service's
// refusals are *[events.Error].
package shard
