package ingest_test

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/server/compactor"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func startBroker(t *testing.T, configure func(*server.Options)) string {
	t.Helper()
	started, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0", StoreDir: t.TempDir(), Configure: configure})
	mustWork(t, err)
	t.Cleanup(started.Close)
	return started.URL()
}

func mustWork(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileWith(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	mustWork(t, os.WriteFile(path, content, 0o600))
	return path
}

func newKey(t *testing.T, kind nkeys.PrefixByte) (pair nkeys.KeyPair, public string, seed []byte) {
	pair, err := nkeys.CreatePair(kind)
	mustWork(t, err)
	public, publicErr := pair.PublicKey()
	seed, seedErr := pair.Seed()
	mustWork(t, errors.Join(publicErr, seedErr))
	return pair, public, seed
}

// studio is a NATS server in operator mode, whose JetStream has the domain hub.
type studio struct {
	url     string
	account nkeys.KeyPair
}

func startStudio(t *testing.T, limits jwt.JetStreamLimits) studio {
	operator, operatorKey, _ := newKey(t, nkeys.PrefixByteOperator)
	account, accountKey, _ := newKey(t, nkeys.PrefixByteAccount)
	_, systemKey, _ := newKey(t, nkeys.PrefixByteAccount)
	resolver := new(server.MemAccResolver)
	claims := jwt.NewAccountClaims(accountKey)
	claims.Limits.JetStreamLimits = limits
	for _, one := range []*jwt.AccountClaims{claims, jwt.NewAccountClaims(systemKey)} {
		token, err := one.Encode(operator)
		mustWork(t, errors.Join(err, resolver.Store(one.Subject, token)))
	}
	token, err := jwt.NewOperatorClaims(operatorKey).Encode(operator)
	mustWork(t, err)
	trusted, err := jwt.DecodeOperatorClaims(token)
	mustWork(t, err)
	url := startBroker(t, func(o *server.Options) {
		o.TrustedOperators = []*jwt.OperatorClaims{trusted}
		o.AccountResolver = resolver
		o.SystemAccount = systemKey
		o.JetStreamDomain = "hub"
	})
	return studio{url: url, account: account}
}

// creds returns a new user's file. expires is 0 for never.
func (s studio) creds(t *testing.T, expires int64) string {
	_, userKey, seed := newKey(t, nkeys.PrefixByteUser)
	claims := jwt.NewUserClaims(userKey)
	claims.Expires = expires
	token, err := claims.Encode(s.account)
	mustWork(t, err)
	text, err := jwt.FormatUserConfig(token, seed)
	mustWork(t, err)
	return fileWith(t, text)
}

// playOn runs the service and an external compactor with a login, and returns a client once a push is decided.
func playOn(t *testing.T, options ingest.Options, asClient broker.Login) *client.Client {
	t.Helper()
	options.Data = t.TempDir()
	options.ExternalCompactor = true
	service, err := ingest.Start(options)
	mustWork(t, err)
	t.Cleanup(func() { mustWork(t, service.Close()) })
	ctx, stop := context.WithCancel(context.Background())
	var deciding sync.WaitGroup
	deciding.Go(func() {
		if err := compactor.RunExternal(ctx, options.NATS, options.Login, slog.New(slog.DiscardHandler)); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { stop(); deciding.Wait() })

	conn, err := asClient.Connect(options.NATS)
	mustWork(t, err)
	t.Cleanup(conn.Close)
	c := &client.Client{Conn: conn, Patience: servicetest.Patience}
	design, _ := servicetest.Forest(1, 1, 3)
	servicetest.Push(t, c, "w", design)
	entry := servicetest.Event(t, `{"level": %q, "level_entered": {}}`, servicetest.Level)
	_, err = c.Write(t.Context(), "w", &events.Batch{Shard: "a", Events: []*events.Event{entry}})
	mustWork(t, err)
	servicetest.AwaitDecided(t, c, "w")
	return c
}

var sizedStreams = jwt.JetStreamLimits{DiskStorage: 256 << 20, Streams: -1, Consumer: -1, MaxBytesRequired: true}

func node(streamBytes int64) cluster.Options {
	return cluster.Options{On: true, Node: "a", Partitions: 2, Replicas: 1, StreamMaxBytes: streamBytes}
}

func TestAClusterAndItsFeedRunInOperatorMode(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := startStudio(t, sizedStreams)
	login := broker.Login{Creds: s.creds(t, 0), Domain: "hub"}
	users := fileWith(t, []byte("{require_user: true, users: [{name: ana, role: admin, secret: 0123456789abcdef}]}"))
	options := ingest.Options{
		NATS: s.url, Login: login, Access: users, Cluster: node(64 << 20), Feed: feed.Options{On: true, MaxBytes: 1 << 20},
	}
	c := playOn(t, options, broker.Login{Creds: s.creds(t, 0), User: "ana", Password: "0123456789abcdef"})
	servicetest.ReadFeed(t, c, "w").Expect(servicetest.Rows(t, c, "w", new(events.RowsRequest)))
	if push := servicetest.Log(t, c, "w", 0)[0]; push.User != "ana" {
		t.Errorf("the push is logged as %v", push)
	}
}

func TestAStreamThatIsRefusedNamesTheCause(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		limits      jwt.JetStreamLimits
		streamBytes int64
		want        string
	}{
		{sizedStreams, 0, "requires a size for each stream, so give --stream-max-bytes"},
		{sizedStreams, 1 << 30, "no room for such a stream, so lower --stream-max-bytes"},
		{jwt.JetStreamLimits{DiskStorage: -1, Streams: 1}, 0, "limit of streams"},
		{jwt.JetStreamLimits{}, 0, "turn JetStream on for the NATS account"},
	} {
		s := startStudio(t, test.limits)
		options := ingest.Options{Data: t.TempDir(), NATS: s.url, Cluster: node(test.streamBytes)}
		options.Login.Creds = s.creds(t, 0)
		if _, err := ingest.Start(options); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

// certificates returns the files of a self-signed certificate, and a server's TLS with it.
func certificates(t *testing.T) (certificate, key string, config *tls.Config) {
	dir := t.TempDir()
	mustWork(t, access.Init(dir, []string{"*"}, nil))
	certificate = filepath.Join(dir, access.CertificateName)
	key = filepath.Join(dir, "coppice.key")
	pair, err := tls.LoadX509KeyPair(certificate, key)
	mustWork(t, err)
	return certificate, key, &tls.Config{Certificates: []tls.Certificate{pair}}
}

func TestEachWayToLogInWorksAndEachFailureNamesItsCause(t *testing.T) {
	long.Test(t)
	t.Parallel()
	plain := startBroker(t, nil)
	operated := startStudio(t, sizedStreams)
	_, userKey, seed := newKey(t, nkeys.PrefixByteUser)
	_, _, otherSeed := newKey(t, nkeys.PrefixByteUser)
	withNKey := startBroker(t, func(o *server.Options) { o.Nkeys = []*server.NkeyUser{{Nkey: userKey}} })

	ca, _, serverTLS := certificates(t)
	tlsFirst := startBroker(t, func(o *server.Options) {
		o.TLSConfig = serverTLS.Clone()
		o.TLSHandshakeFirst = true
		// By default both sides wait 2 s, and which of them gives up first decides the message.
		o.TLSTimeout = servicetest.Patience.Seconds()
	})
	known, knownKey, knownTLS := certificates(t)
	stranger, strangerKey, _ := certificates(t)
	mutual := startBroker(t, func(o *server.Options) {
		o.TLSConfig = serverTLS.Clone()
		o.TLSConfig.ClientAuth = tls.RequireAnyClientCert
		o.TLSConfig.VerifyConnection = func(state tls.ConnectionState) error {
			if !state.PeerCertificates[0].Equal(knownTLS.Certificates[0].Leaf) {
				return errors.New("unknown")
			}
			return nil
		}
	})

	for url, login := range map[string]broker.Login{
		operated.url: {Creds: operated.creds(t, 0), InboxPrefix: "_INBOX_studio"},
		withNKey:     {NKey: fileWith(t, seed)},
		tlsFirst:     {CA: ca, TLSFirst: true},
		mutual:       {CA: ca, Certificate: known, Key: knownKey},
	} {
		playOn(t, ingest.Options{NATS: url, Login: login}, login)
	}
	for _, test := range []struct {
		url   string
		login broker.Login
		want  string
	}{
		{operated.url, broker.Login{}, "--creds for a server in operator mode"},
		{operated.url, broker.Login{Creds: operated.creds(t, 1e9)}, "expired at 2001-09-09T01:46:40Z"},
		{operated.url, broker.Login{Creds: startStudio(t, sizedStreams).creds(t, 0)}, "knows the account"},
		{operated.url, broker.Login{Creds: fileWith(t, seed)}, "lacks a user's JWT"},
		{operated.url, broker.Login{Creds: filepath.Join(t.TempDir(), "none")}, "--creds can't be used"},
		{withNKey, broker.Login{NKey: fileWith(t, otherSeed)}, "no user with the public key"},
		{plain, broker.Login{NKey: fileWith(t, seed)}, "no NKey users"},
		{plain, broker.Login{CA: ca}, "has no TLS"},
		{plain, broker.Login{CA: ca, TLSFirst: true}, "leave out --tlsfirst"},
		{tlsFirst, broker.Login{CA: ca}, "give --tlsfirst"},
		{mutual, broker.Login{CA: ca}, "give --tlscert and --tlskey"},
		{mutual, broker.Login{CA: ca, Certificate: stranger, Key: strangerKey}, "doesn't accept the certificate"},
		{mutual, broker.Login{CA: stranger, Certificate: known, Key: knownKey}, "give its certificate with --ca"},
		{mutual, broker.Login{CA: ca, Certificate: known, Key: strangerKey}, "--tlscert can't be used"},
	} {
		_, err := ingest.Start(ingest.Options{Data: t.TempDir(), NATS: test.url, Login: test.login})
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "start that server") {
			t.Errorf("got %v, want %s", err, test.want)
		} else if strings.Contains(err.Error(), string(seed)) {
			t.Errorf("%v quotes the seed", err)
		}
	}
}
