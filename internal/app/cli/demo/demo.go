// Package demo shows Coppice at work: it starts the real service on a generated
// forest and a small quest, lets simulated shards play, and tells what the service answered.
//
// The play is a row of chapters, each in a file of its own.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/coppice/coppice/internal/app/ingest"
)

const freePort = "127.0.0.1:0"

// Options say how the demo runs.
type Options struct {
	// Out gets the story.
	Out io.Writer
	// Keep leaves the service up until the context ends.
	Keep bool
	// Seed picks the forest and the play.
	Seed uint64
	// Data is the service's folder. If empty, a temporary one is used and removed.
	Data string
	// Listen and HTTP are the service's addresses; free loopback ports if empty.
	Listen, HTTP string
}

// Run plays the demo. With Keep, it returns nil when ctx ends after the story.
func Run(ctx context.Context, o Options) (err error) {
	if o.Data == "" {
		if o.Data, err = os.MkdirTemp("", "coppice-demo-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(o.Data)) }()
	}
	days := calendarFor(o.Data)
	service, err := ingest.Start(ingest.Options{
		Data: o.Data, Listen: cmp.Or(o.Listen, freePort), HTTP: cmp.Or(o.HTTP, freePort), Clock: days.read,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.Close()) }()

	world, err := tell(ctx, service.URL(), days, o)
	if err != nil || !o.Keep {
		return err
	}
	days.pass(storyLength)
	fmt.Fprintf(o.Out, `
The service stays up until you interrupt it. Catch the vandal on the map at %[2]s
or, in another terminal:

  export COPPICE_NATS=%[1]s
  coppice log --world %[3]s --area Base --count
  coppice rollback --world %[3]s --player NAME
  coppice show --world %[3]s --level %[4]s --slot %[5]s
  coppice slots --world %[3]s
  coppice log --world %[6]s
  curl %[2]s/readyz
`, service.URL(), service.HTTPURL(), world, forestLevel, eveningSlot, world+questSuffix)
	<-ctx.Done()
	return nil
}
