package e2e

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

var (
	faults = flag.Int("faults", 20, "how many faults a run on a single node has, at least")
	seed   = flag.Uint64("seed", 1, "the seed of its play and its faults")
)

// stretchFaults is after how many faults the worlds in play are audited, and new ones take their place in the same
// folder. That bounds the memory of a long run, and lets it fail soon after its cause.
const stretchFaults = 200

// role is one of a single node's processes. They start in this order.
type role int

const (
	theBroker role = iota
	theIngest
	theCompactor
)

var roleNames = []string{"the broker", "ingest", "the compactor"}

// severance is which ways the cable between ingest and the broker is cut. It is empty for none.
type severance string

const (
	mute     severance = "ingest is mute"
	deaf     severance = "ingest is deaf"
	isolated severance = "ingest is isolated"
)

// blow is what befalls a node at one moment. A cut comes first, and lasts until after the kills.
// If it kills ingest, the clock changes before that starts again.
type blow struct {
	cut   severance
	kills []role
	// jump is 0 if the clock doesn't jump.
	jump      direction
	setsRight bool
}

// blows is one round, which is dealt in a random order. A clock stays wrong until another blow changes it.
var blows = []blow{
	{kills: []role{theIngest}},
	{kills: []role{theIngest}, jump: ahead},
	{kills: []role{theIngest}, jump: back},
	{kills: []role{theBroker}},
	{kills: []role{theCompactor}},
	{kills: []role{theIngest, theCompactor}, jump: ahead},
	{kills: []role{theBroker, theIngest}, setsRight: true},
	{kills: []role{theBroker, theIngest, theCompactor}, jump: back},
	{jump: ahead},
	{jump: ahead},
	{jump: back},
	{jump: back},
	{setsRight: true},
	{cut: mute},
	{cut: deaf},
	{cut: isolated, kills: []role{theIngest}},
}

// ordeal is a run of the fault suite on one data folder.
type ordeal struct {
	ingest string
	data   string
	clock  *wallClock
	random *rand.Rand

	// cabled is ingest's way to the broker, over the links out and in.
	cabled  string
	out, in *link

	running  [3]*daemon
	dealt    tally
	receipts int64
	// audited has the last seq of each world of the stretches so far.
	audited map[string]uint64
}

// survive kills ingest, the compactor and the broker under load, cuts ingest's cable, and jumps its clock, which must
// be a movableClock. It returns what is wrong afterwards.
func survive(t *testing.T, ingest string, faults int) error {
	o := &ordeal{
		ingest:  ingest,
		data:    t.TempDir(),
		clock:   newWallClock(t),
		random:  rand.New(rand.NewPCG(*seed, 0)),
		dealt:   tally{},
		audited: map[string]uint64{},
	}
	for o.dealt.total() < faults {
		var err error
		from := o.dealt.total()
		// A test of its own lets go of the stretch's processes and ledgers.
		passed := t.Run(fmt.Sprint("from fault ", from), func(t *testing.T) {
			err = o.stretch(t, min(faults, from+stretchFaults))
		})
		if err != nil {
			return err
		}
		if !passed || o.dealt.total() == from {
			return errors.New("a stretch did not run to its end")
		}
	}
	t.Logf("%d receipts through %v", o.receipts, o.dealt)
	t.Logf("%s", o.running[theIngest].coppice(t, nil, "verify", "--data", o.data))
	return nil
}

// stretch plays in new worlds until the run has had so many faults, and audits them.
func (o *ordeal) stretch(t *testing.T, until int) error {
	o.running[theBroker] = startBroker(t, "-p", "-1")
	o.out = new(link)
	o.in = new(link)
	o.cabled = "nats://" + lay(t, "127.0.0.1:"+o.running[theBroker].port(), o.out, o.in)
	o.start(t, theIngest)
	o.start(t, theCompactor)
	c := servicetest.Connect(t, o.running[theBroker].nats)
	first := len(o.audited)
	load := startLoadFrom(t, c, *seed, first, 3, 3)
	market := openMarket(t, c, fmt.Sprint("market", first), *seed)
	load.await(t, 1)
	for o.dealt.total() < until && !load.hasFailed() {
		for _, i := range o.random.Perm(len(blows)) {
			o.deal(t, blows[i], load)
			load.await(t, 1+o.random.IntN(120))
		}
	}
	o.clock.set(t, 0)
	if err := load.audit(t, c); err != nil {
		return err
	}
	if err := market.audit(t, c); err != nil {
		return err
	}
	if err := o.checkEarlierWorlds(t, c); err != nil {
		return err
	}
	for _, ledger := range load.ledgers {
		if err := checkRecovered(t, c, ledger.world); err != nil {
			return err
		}
		o.audited[ledger.world] = lastSeq(t, c, ledger.world)
	}
	o.receipts += load.receipts.Load()
	return nil
}

func (o *ordeal) start(t *testing.T, r role) {
	broker := o.running[theBroker]
	switch r {
	case theBroker:
		o.running[r] = startBroker(t, "-p", broker.port())
	case theIngest:
		o.running[r] = o.clock.start(t, o.ingest,
			"--data", o.data, "--nats", o.cabled, "--http", "", "--compactor", "external", "--retain", retain)
	case theCompactor:
		o.running[r] = start(t, "compactor", "--nats", broker.nats)
	}
}

func (o *ordeal) deal(t *testing.T, b blow, load *load) {
	mend := func() {}
	if b.cut != "" {
		mend = cut(t, map[severance][]*link{mute: {o.out}, deaf: {o.in}, isolated: {o.out, o.in}}[b.cut])
		load.awaitRetry(t)
		o.dealt["cut: "+string(b.cut)]++
	}
	for _, victim := range b.kills {
		o.running[victim].kill()
		o.dealt["kill "+roleNames[victim]]++
	}
	mend()
	if b.setsRight {
		o.clock.set(t, 0)
	}
	if b.jump != 0 {
		o.clock.jump(t, o.random, b.jump)
		when := "while running"
		if slices.Contains(b.kills, theIngest) {
			when = "at a start"
		}
		o.dealt[fmt.Sprintf("clock %v %s", b.jump, when)]++
	}
	for _, victim := range b.kills {
		o.start(t, victim)
	}
}

// checkEarlierWorlds returns an error if later faults have changed a world that was audited.
func (o *ordeal) checkEarlierWorlds(t *testing.T, c *client.Client) error {
	for world, want := range o.audited {
		if err := checkUntrimmed(t, c, world); err != nil {
			return err
		}
		if got := lastSeq(t, c, world); got != want {
			return fmt.Errorf("%s ended at seq %d, and now ends at %d", world, want, got)
		}
	}
	return nil
}

func lastSeq(t *testing.T, c *client.Client, world string) uint64 {
	page, err := c.Read(t.Context(), world, &events.ReadRequest{Limit: 1})
	must(t, err)
	return page.Seq
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	must(t, survive(t, movableIngest(t), *faults))
}
