package feed

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The feed's names in JetStream.
const (
	StreamName    = "COPPICE_FEED"
	SubjectPrefix = "coppice.feed.v1."
)

// The bounds of a new stream, unless options give others.
const (
	DefaultMaxBytes = 1 << 30
	DefaultMaxAge   = 7 * 24 * time.Hour
)

// Options say how the feed is kept.
type Options struct {
	On bool
	// MaxBytes and MaxAge bound the stream. 0 leaves the bound of one that exists.
	MaxBytes int64
	MaxAge   time.Duration
	// Replicas is that of a stream that has to be made; 0 is one.
	Replicas int
	// Domain is that of JetStream, if it is not the server's own.
	Domain string
	// Shared says that other nodes relay the same logs, and may be further on in them.
	Shared bool
}

// stream is the feed's stream as it was when the relay found it.
type stream struct {
	jetstream.Stream
	// id tells it from an earlier one of the same name.
	id string
	// reconnects is the connection's count then. After another, the server may have lost its last messages.
	reconnects uint64
}

func openStream(ctx context.Context, js jetstream.JetStream, options Options) (*stream, error) {
	reconnects := js.Conn().Stats().Reconnects
	found, err := js.Stream(ctx, StreamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		compression := jetstream.S2Compression
		if options.Replicas > 1 { // A replica that was killed may cut its last block short, which NATS 2.15 can get wrong for a compressed one.
			compression = jetstream.NoCompression
		}
		found, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: StreamName, Description: "Coppice's events as flat rows, in JSON Lines", Subjects: []string{SubjectPrefix + "*"},
			MaxBytes: cmp.Or(options.MaxBytes, DefaultMaxBytes), MaxAge: cmp.Or(options.MaxAge, DefaultMaxAge),
			Replicas: options.Replicas, Storage: jetstream.FileStorage, Compression: compression,
		})
	}
	if err != nil {
		return nil, err
	}
	config := found.CachedInfo().Config
	if maxBytes, maxAge := cmp.Or(options.MaxBytes, config.MaxBytes), cmp.Or(options.MaxAge, config.MaxAge); maxBytes != config.MaxBytes || maxAge != config.MaxAge {
		config.MaxBytes, config.MaxAge, config.Duplicates = maxBytes, maxAge, 0
		if found, err = js.UpdateStream(ctx, config); err != nil {
			return nil, err
		}
	}
	return &stream{found, found.CachedInfo().Created.UTC().Format(time.RFC3339Nano), reconnects}, nil
}
