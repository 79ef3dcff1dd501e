package access_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

const secondSecret = "a-second-secret-0123"

// withEmbeddedBroker returns a service whose own broker enforces the file.
func withEmbeddedBroker(t *testing.T) *guarded {
	g := withKeys(t)
	service, err := ingest.Start(ingest.Options{
		Data: t.TempDir(), Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Access: g.path(), Feed: feed.Options{On: true},
	})
	must(t, err)
	t.Cleanup(func() { must(t, service.Close()) })
	g.Service = service
	g.admin = g.connect("admin")
	design, _ := servicetest.Forest(1, 1, 3)
	servicetest.Push(t, g.admin, "mine", design)
	return g
}

// load writes without a pause, and retries nothing.
type load struct {
	conn    atomic.Pointer[nats.Conn]
	written atomic.Uint64
	stop    func()
}

func (g *guarded) startLoad() *load {
	l := new(load)
	l.conn.Store(g.connect("shard").Conn)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			body := fmt.Sprintf(`{"id": %q, "shard": "a", "events": [{"clock_advanced": {"play_time": %d}}]}`, client.NewID(), l.written.Load()+1)
			reply, err := l.conn.Load().Request(bus.Subject("mine", "append"), []byte(body), servicetest.Patience)
			if err != nil || reply.Header.Get("Nats-Service-Error") != "" {
				g.Errorf("a write failed: %v, %v", err, reply)
				return
			}
			l.written.Add(1)
		}
	})
	l.stop = func() { stop(); running.Wait() }
	return l
}

func (l *load) awaitMore(g *guarded) {
	goal := l.written.Load() + 20
	servicetest.Eventually(g, "more is written", func() bool { return l.written.Load() >= goal || g.Failed() })
	if g.Failed() {
		g.FailNow()
	}
}

func TestASecretAndACertificateRotateUnderLoad(t *testing.T) {
	long.Test(t)
	g := withEmbeddedBroker(t)
	writes := g.startLoad()
	defer writes.stop()
	old := writes.conn.Load()
	oldWatch := g.request("GET", "/v1/worlds/mine/watch", "", g.bearer("shard"))
	defer oldWatch.Body.Close() //nolint:errcheck // It was only read.
	writes.awaitMore(g)

	fresh := t.TempDir()
	must(t, access.Init(fresh, []string{"*"}, nil))
	g.edit(func(file *access.File, users map[string]*access.User) {
		users["shard"].SecondSecret = secondSecret
		file.TLS = &access.TLS{Certificate: filepath.Join(fresh, access.CertificateName), Key: filepath.Join(fresh, "coppice.key")}
	})
	must(t, g.ReloadAccess())
	writes.awaitMore(g)
	if _, err := bus.Connect(g.withLogin(g.URL(), "admin"), nats.RootCAs(g.ca())); !errors.Is(err, nats.ErrTLS) {
		t.Errorf("a new connection that trusts only the old certificate gets %v", err)
	}

	// From here on, new connections trust only the new certificate.
	certificate, err := os.ReadFile(filepath.Join(fresh, access.CertificateName))
	must(t, errors.Join(err, os.WriteFile(g.ca(), certificate, 0o600)))
	g.secrets["first"] = g.secrets["shard"]
	g.secrets["shard"] = secondSecret
	g.secrets["shard_second"] = secondSecret
	for _, name := range []string{"shard_second", "shard"} {
		renewed := g.connect(name).Conn
		writes.conn.Store(renewed)
		writes.awaitMore(g)
	}
	newWatch := g.request("GET", "/v1/worlds/mine/watch", "", g.bearer("shard"))
	defer newWatch.Body.Close() //nolint:errcheck // It was only read.
	if !old.IsConnected() || old.Stats().Reconnects > 0 {
		t.Error("a connection whose secret is still in the file was ended")
	}

	g.edit(func(_ *access.File, users map[string]*access.User) { users["shard"].Secret = "" })
	must(t, g.ReloadAccess())
	servicetest.Eventually(t, "the old secret's connection has ended", func() bool { return !old.IsConnected() })
	_, err = io.Copy(io.Discard, oldWatch.Body)
	must(t, err)
	if status := g.status("POST", "/v1/worlds/mine/slots", g.bearer("first")); status != http.StatusUnauthorized {
		t.Errorf("the old secret gets %d", status)
	}
	writes.awaitMore(g)
	wanted := fmt.Sprintf(`"play_time":%d}`, writes.written.Load())
	for lines := bufio.NewScanner(newWatch.Body); !strings.Contains(lines.Text(), wanted); {
		if !lines.Scan() {
			t.Fatalf("the new secret's watch has ended: %v", lines.Err())
		}
	}
	// The feed's stream has come through the reloads too.
	analyst := g.connect("analytics")
	js, err := jetstream.New(analyst.Conn)
	must(t, err)
	goal := writes.written.Load()
	servicetest.Eventually(t, "the feed has the latest writes", func() bool {
		stream, err := js.Stream(t.Context(), feed.StreamName)
		must(t, err)
		consumer, err := stream.OrderedConsumer(t.Context(), jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverLastPolicy})
		must(t, err)
		last, err := consumer.Next()
		must(t, err)
		var seq uint64
		_, err = fmt.Sscan(last.Headers().Get("Coppice-Position"), &seq)
		return err == nil && seq >= goal
	})
}

func TestAConnectionLosesWhatItsRoleLoses(t *testing.T) {
	g := withEmbeddedBroker(t)
	conn := g.connect("shard").Conn
	g.edit(func(_ *access.File, users map[string]*access.User) { users["shard"].Worlds = []string{"other"} })
	must(t, g.ReloadAccess())
	servicetest.Eventually(t, "the shard has connected again", func() bool { return conn.Stats().Reconnects > 0 && conn.IsConnected() })
	must(t, conn.PublishRequest(bus.Subject("mine", "slots"), conn.NewInbox(), nil))
	if !g.denied(conn, bus.Subject("mine", "slots")) {
		t.Error("the shard still reaches the world that it has lost")
	}
}

func TestALostLoginAndAForeignInboxAreNamed(t *testing.T) {
	g := withEmbeddedBroker(t)
	refuses := func(c *client.Client, cause string) {
		t.Helper()
		_, err := c.Worlds(t.Context(), new(events.WorldsRequest))
		if !client.HasCode(err, events.Forbidden) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
	conn, err := broker.Login{CA: g.ca()}.Connect(g.withLogin(g.URL(), "support"), nats.CustomInboxPrefix("_INBOX.foo"))
	must(t, err)
	defer conn.Close()
	refuses(&client.Client{Conn: conn}, "replies at _INBOX.foo")

	desk := g.connect("support")
	g.edit(func(_ *access.File, users map[string]*access.User) { users["support"].Secret = secondSecret })
	must(t, g.ReloadAccess())
	servicetest.Eventually(t, "the connection has given up", desk.Conn.IsClosed)
	refuses(desk, "no longer takes this login")
}

func TestABadFileLeavesTheOldOneInForce(t *testing.T) {
	g := withEmbeddedBroker(t)
	good, err := os.ReadFile(g.path())
	must(t, err)
	for cause, text := range map[string]string{
		"no users":            "",
		"tab":                 strings.Replace(string(good), "      role", "\trole", 1),
		"can't be used":       strings.Replace(string(good), "coppice.key", "coppice.crt", 1),
		"only a restart":      "users: [{name: a, role: admin, secret: 0123456789abcdef}]",
		"in the file twice":   "users: [{name: a, role: admin, secret: 0123456789abcdef, second_secret: 0123456789abcdef}]",
		"give it a secret of": "users: [{name: a, role: admin}]",
	} {
		must(t, os.WriteFile(g.path(), []byte(text), 0o600))
		if err := g.ReloadAccess(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
		_, err := g.connect("support").Worlds(t.Context(), new(events.WorldsRequest))
		must(t, err)
	}
}

func TestAnExternalBrokerTakesTheSecondSecretUnderItsOwnName(t *testing.T) {
	g := withKeys(t)
	g.edit(func(_ *access.File, users map[string]*access.User) { users["admin"].SecondSecret = secondSecret })
	file, err := access.Read(g.path())
	must(t, err)
	must(t, os.WriteFile(filepath.Join(g.dir, access.NATSName), file.NATSConfig(), 0o600))
	g.startBroker()
	g.Service, err = ingest.Start(ingest.Options{
		Data: t.TempDir(), Access: g.path(), NATS: g.withLogin(g.external.URL(), "ingest"), Login: broker.Login{CA: g.ca()},
	})
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	g.secrets["admin_second"] = secondSecret
	g.admin = g.connect("admin_second")
	design, _ := servicetest.Forest(1, 1, 3)
	servicetest.Push(t, g.admin, "mine", design)
	if got := g.latest(); got.User != "admin" {
		t.Errorf("the push is noted as %v", got)
	}
}

func TestAHeadOfAWatchEnds(t *testing.T) {
	g := withEmbeddedBroker(t)
	pool := x509.NewCertPool()
	pem, err := os.ReadFile(g.ca())
	must(t, err)
	pool.AppendCertsFromPEM(pem)
	conn, err := tls.Dial("tcp", strings.TrimPrefix(g.HTTPURL(), "https://"), &tls.Config{RootCAs: pool})
	must(t, err)
	defer conn.Close() //nolint:errcheck // The server has closed it.
	must(t, conn.SetDeadline(time.Now().Add(servicetest.Patience)))
	fmt.Fprintf(conn, "HEAD /v1/worlds/mine/watch HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer %s\r\n\r\n", g.secrets["shard"])
	if text, err := io.ReadAll(conn); err != nil || !bytes.Contains(text, []byte("text/event-stream")) {
		t.Errorf("got %q and %v", text, err)
	}
}
