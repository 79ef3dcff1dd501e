// Package feed relays committed events to a JetStream stream.
package feed

// Options say how the feed is kept.
type Options struct {
	// On turns the feed on.
	On bool
	// Replicas is that of a stream that has to be made; 0 is one.
	Replicas int
}

// Relay carries one store's worlds to the feed. It is nil if the feed is off.
type Relay struct{}

// Relayed returns the seq through which a world is surely in the feed. on is false if there is no feed.
func (r *Relay) Relayed(string) (seq uint64, on bool) { return 0, r != nil }

// Lag counts the committed events that are not in the feed yet.
func (r *Relay) Lag() uint64 { return 0 }
