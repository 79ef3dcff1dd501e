package access_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// guarded is a service with a fresh access file, whose shard has the world "mine".
type guarded struct {
	*testing.T
	*ingest.Service
	dir     string
	secrets map[string]string
	admin   *client.Client
	// external is nil for an embedded broker.
	external *embedded.Server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachBroker runs a test on the embedded server, and on an external one with the generated configuration.
func eachBroker(t *testing.T, test func(*guarded)) {
	for _, kind := range []string{"embedded", "external"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			g := withKeys(t)
			var log bytes.Buffer
			options := ingest.Options{
				Data: t.TempDir(), Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Access: g.path(), Feed: feed.Options{On: true},
				Log: slog.New(slog.NewTextHandler(&log, nil)),
			}
			if kind == "external" {
				g.startBroker()
				options.NATS, options.Login.CA = g.withLogin(g.external.URL(), "ingest"), g.ca()
			}
			service, err := ingest.Start(options)
			must(t, err)
			g.Service = service
			t.Cleanup(func() {
				must(t, g.Close())
				for name, secret := range g.secrets {
					if strings.Contains(log.String()+g.URL(), secret) {
						t.Errorf("the log has the secret of %s", name)
					}
				}
			})
			g.admin = g.connect("admin")
			design, _ := servicetest.Forest(1, 1, 3)
			servicetest.Push(t, g.admin, "mine", design)
			servicetest.Push(t, g.admin, "theirs", design)
			test(g)
		})
	}
}

// withKeys returns a guarded that has its access file, and no service yet.
func withKeys(t *testing.T) *guarded {
	g := &guarded{T: t, dir: t.TempDir(), secrets: map[string]string{}}
	must(t, access.Init(g.dir, []string{"mine"}, nil))
	file, err := access.Read(g.path())
	must(t, err)
	for _, u := range file.Users {
		g.secrets[u.Name] = u.Secret
	}
	return g
}

func (g *guarded) startBroker() {
	var err error
	g.external, err = embedded.Start(embedded.Options{Listen: "127.0.0.1:0", StoreDir: g.TempDir(), Configure: func(o *server.Options) {
		must(g.T, o.ProcessConfigFile(filepath.Join(g.dir, access.NATSName)))
	}})
	must(g.T, err)
	g.Cleanup(g.external.Close)
}

func (g *guarded) path() string { return filepath.Join(g.dir, access.FileName) }

func (g *guarded) ca() string { return filepath.Join(g.dir, access.CertificateName) }

func (g *guarded) withLogin(url, user string) string {
	return strings.Replace(url, "://", "://"+user+":"+g.secrets[user]+"@", 1)
}

func (g *guarded) connect(user string) *client.Client {
	conn, err := bus.Connect(g.withLogin(g.URL(), user), nats.RootCAs(g.ca()), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	must(g.T, err)
	g.Cleanup(conn.Close)
	return &client.Client{Conn: conn, Patience: servicetest.Patience}
}

// denied reports whether the server has refused a subject, once it has dealt with all that was sent.
func (g *guarded) denied(conn *nats.Conn, subject string) bool {
	must(g.T, conn.Flush())
	return conn.LastError() != nil && strings.Contains(conn.LastError().Error(), fmt.Sprintf("%q", subject))
}

func (g *guarded) status(method, path string, prepare func(*http.Request)) int {
	response := g.request(method, path, "not a request", prepare)
	must(g.T, response.Body.Close())
	return response.StatusCode
}

func (g *guarded) request(method, path, body string, prepare func(*http.Request)) *http.Response {
	pem, err := os.ReadFile(g.ca())
	must(g.T, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	ctx, cancel := context.WithTimeout(g.Context(), servicetest.Patience)
	g.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, g.HTTPURL()+path, strings.NewReader(body))
	must(g.T, err)
	prepare(request)
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}).RoundTrip(request)
	must(g.T, err)
	return response
}

func (g *guarded) bearer(user string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+g.secrets[user]) }
}

func TestEachRoleHasItsVerbsAndNoOthers(t *testing.T) {
	long.Test(t)
	allowed := map[string]string{
		"shard":     "append fetch read renew shards slots stage state",
		"support":   "audit fetch find read revert rollback rows shards slots state state_rows story support worlds",
		"analytics": "read refill rows state_rows worlds",
		"compactor": "decide fetch read worlds",
	}
	eachBroker(t, func(g *guarded) {
		for user, names := range allowed {
			conn := g.connect(user).Conn
			for _, world := range []string{"mine", "theirs", bus.NoWorld} {
				for _, verb := range verbs.Verbs() {
					want := slices.Contains(strings.Fields(names), verb.Name) && (user != "shard" || world == "mine")
					subject := bus.Subject(world, verb.Name)
					must(g.T, conn.PublishRequest(subject, conn.NewInbox(), []byte("not a request")))
					status := g.status("POST", "/v1/worlds/"+world+"/"+verb.Name, g.bearer(user))
					if g.denied(conn, subject) == want || (status == http.StatusForbidden) == want {
						g.Errorf("%s, %s: allowed should be %t; HTTP says %d, and NATS %v", user, subject, want, status, conn.LastError())
					}
				}
			}
		}
		if status := g.status("GET", "/v1/worlds/theirs/watch", g.bearer("shard")); status != http.StatusForbidden {
			g.Errorf("a watch of another's world gets %d", status)
		}
	})
}

func TestAShardPlaysInItsWorldAndIsToldOfOthers(t *testing.T) {
	eachBroker(t, func(g *guarded) {
		conn := g.connect("shard").Conn
		own, err := shard.Open(g.Context(), shard.Options{Conn: conn, World: "mine", Shard: "eu-1"})
		must(g.T, err)
		_, err = own.Load(g.Context(), servicetest.Level)
		must(g.T, err)
		if _, err = own.Write(g.Context(), servicetest.Event(g, `{"world_wiped": {}}`)); !client.HasCode(err, events.Forbidden) {
			g.Errorf("a wipe without control: %v", err)
		}
		must(g.T, own.Close(g.Context()))
		if _, err := shard.Open(g.Context(), shard.Options{Conn: conn, World: "theirs", Shard: "eu-1"}); !client.HasCode(err, events.Forbidden) {
			g.Errorf("opening another's world: %v", err)
		}
		for _, smuggled := range []string{`{"level": "L", "instances_regrown": {}}`, `{"rolled_back": {}}`, `{"world_wiped": {}}`, `{"world_forked": {"world": "theirs"}}`} {
			batch := &events.Batch{Id: client.NewID(), Shard: "a", Events: []*events.Event{servicetest.Event(g, "%s", smuggled)}}
			if err := (&client.Client{Conn: conn}).Call(g.Context(), "mine", "append", batch, new(events.Receipt)); !client.HasCode(err, events.Invalid) {
				g.Errorf("%s within an append: %v", smuggled, err)
			}
		}
	})
}

func TestAShardHasNoWayAround(t *testing.T) {
	eachBroker(t, func(g *guarded) {
		conn := g.connect("shard").Conn
		for _, subject := range []string{">", "_INBOX.>", "_INBOX.admin.>", "coppice.v1.theirs.append", "coppice.v1.mine.append", feed.SubjectPrefix + "theirs"} {
			if _, err := conn.SubscribeSync(subject); err != nil || !g.denied(conn, subject) {
				g.Errorf("a shard may subscribe to %s: %v", subject, err)
			}
		}
		for _, subject := range []string{
			"$JS.API.CONSUMER.CREATE." + feed.StreamName, "$JS.API.STREAM.MSG.GET." + feed.StreamName, "$JS.API.DIRECT.GET." + feed.StreamName,
			"$JS.API.STREAM.CREATE.MINE", "$SRV.STATS", feed.SubjectPrefix + "mine", "_INBOX.admin.x",
		} {
			if err := conn.PublishRequest(subject, conn.NewInbox(), nil); err != nil || !g.denied(conn, subject) {
				g.Errorf("a shard may publish to %s: %v", subject, err)
			}
		}

		// It asks for its answers to be sent where it may not publish itself.
		witness := g.connect("ingest").Conn
		heard, err := witness.SubscribeSync("coppice.*.theirs.>")
		must(g.T, err)
		must(g.T, witness.Flush())
		for _, reply := range []string{"coppice.v1.theirs.control", "coppice.v1.theirs.decide", "coppice.v1.theirs.rollback"} {
			must(g.T, conn.PublishRequest("coppice.v1.mine.state", reply, nil))
		}
		_, err = conn.RequestWithContext(g.Context(), "coppice.v1.mine.state", nil)
		must(g.T, err)
		must(g.T, g.Close()) // It has now sent all that it ever will.
		if witness.IsConnected() {
			_ = witness.FlushTimeout(time.Second) // The embedded server has gone with it.
		}
		if n, _, _ := heard.Pending(); n > 0 {
			g.Errorf("the service sent %d answers to another world's subjects", n)
		}
	})
}

func TestAnalyticsReadsTheFeedAndCannotChangeIt(t *testing.T) {
	eachBroker(t, func(g *guarded) {
		analyst := g.connect("analytics")
		servicetest.ReadFeed(g, analyst, "theirs").Expect(servicetest.Rows(g, analyst, "theirs", new(events.RowsRequest)))
		for _, subject := range []string{"$JS.API.STREAM.PURGE." + feed.StreamName, "$JS.API.STREAM.DELETE." + feed.StreamName, feed.SubjectPrefix + "mine", "$JS.API.CONSUMER.CREATE.COPPICE_PARTITION_000"} {
			if err := analyst.Conn.Publish(subject, nil); err != nil || !g.denied(analyst.Conn, subject) {
				g.Errorf("analytics may publish to %s: %v", subject, err)
			}
		}
	})
}

func TestStrangersGetNothing(t *testing.T) {
	eachBroker(t, func(g *guarded) {
		wrong := "wrong-" + g.secrets["admin"]
		for _, url := range []string{g.URL(), strings.Replace(g.URL(), "://", "://admin:"+wrong+"@", 1)} {
			if conn, err := bus.Connect(url, nats.RootCAs(g.ca())); err == nil || strings.Contains(err.Error(), wrong) {
				g.Errorf("connecting: %v", err)
				conn.Close()
			}
		}
		login := func(name, secret string) func(*http.Request) {
			return func(r *http.Request) { r.SetBasicAuth(name, secret) }
		}
		for i, c := range []struct {
			path    string
			prepare func(*http.Request)
			want    int
		}{
			{"/v1/worlds/mine/watch", func(*http.Request) {}, 401},
			{"/v1/worlds/mine/watch", g.bearer("nobody"), 401},
			{"/v1/worlds/mine/watch", g.bearer("shard"), 200},
			{"/", func(*http.Request) {}, 401},
			{"/", login("support", wrong), 401},
			{"/", login("admin", g.secrets["support"]), 401},
			{"/console/api/worlds/mine/places", login("shard", g.secrets["shard"]), 401},
			{"/console/api/worlds/mine/places", g.bearer("analytics"), 401},
			{"/console/api/worlds/mine/places", login("support", g.secrets["support"]), 200},
			{"/readyz", func(*http.Request) {}, 200},
		} {
			if got := g.status("GET", c.path, c.prepare); got != c.want {
				g.Errorf("case %d, %s: %d, want %d", i, c.path, got, c.want)
			}
		}
		plain, err := http.Get(strings.Replace(g.HTTPURL(), "https", "http", 1) + "/readyz")
		must(g.T, err)
		defer plain.Body.Close() //nolint:errcheck // It was only read.
		if text, _ := io.ReadAll(plain.Body); plain.StatusCode == http.StatusOK {
			g.Errorf("HTTP in the clear gets %s", text)
		}
	})
}

func TestAnOpenAddressNeedsUsersAndTLS(t *testing.T) {
	plain := filepath.Join(t.TempDir(), "access.yaml")
	must(t, os.WriteFile(plain, []byte("users: [{name: a, role: admin, secret: 0123456789abcdef}]"), 0o600))
	// The data folder can't be made, so nothing ever listens, even where the check lets a start through.
	for _, options := range []ingest.Options{{Listen: "0.0.0.0:0"}, {Listen: ":0"}, {Listen: "127.0.0.1:0", HTTP: "[::]:0"}, {Listen: ":0", Access: plain}} {
		options.Data = filepath.Join(plain, "data")
		if _, err := ingest.Start(options); err == nil || !strings.Contains(err.Error(), "--insecure") {
			t.Errorf("%+v: %v", options, err)
		}
		options.Insecure = true
		if _, err := ingest.Start(options); err == nil || !strings.Contains(err.Error(), "cannot make a data folder") {
			t.Errorf("%+v: %v", options, err)
		}
	}
}

func FuzzAnErrorQuotesNoSecret(f *testing.F) {
	const secret = "SECRETSECRETSECRET"
	for _, text := range []string{
		"users: [{name: a, role: shard, secret: %s, worlds: [w]}]", "users: [{name: a, %s}]", "users: %s", "users: [{name: %s}]", "users: [*%s]",
		"users: [{name: a, role: %s}]", "users: [{name: a, role: shard, worlds: [%s]}]", "users:\n\t- secret: %s", "users: [null, %s]",
	} {
		f.Add(fmt.Sprintf(text, secret))
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(os.TempDir(), fmt.Sprint("coppice-access-", os.Getpid()))
		must(t, os.WriteFile(path, []byte(text), 0o600))
		defer os.Remove(path) //nolint:errcheck // It is in the temporary folder.
		if _, err := access.Read(path); err != nil && strings.Contains(err.Error(), secret[:6]) {
			t.Fatal(err)
		}
	})
}

func TestAFailureToConnectNamesItsOwnRemedy(t *testing.T) {
	eachBroker(t, func(g *guarded) {
		for remedy, login := range map[string]broker.Login{"--ca": {}, "NAME:SECRET": {CA: g.ca()}} {
			_, err := login.Connect(g.URL())
			if text := broker.IfUnreachable(err, "start ingest").Error(); !strings.Contains(text, remedy) || strings.Contains(text, "start ingest") {
				g.Errorf("%s should come to %s", text, remedy)
			}
		}
	})
}
