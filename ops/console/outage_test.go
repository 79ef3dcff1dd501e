//go:build browser

package console_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/storage/repair"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// balancer keeps one address for the page, whichever service is behind it.
type balancer struct {
	*httptest.Server
	target atomic.Pointer[url.URL]
	// dropped is the end of the paths whose requests get no answer, or nil.
	dropped atomic.Pointer[string]
}

func newBalancer(t *testing.T, s *servicetest.Service) *balancer {
	front := new(balancer)
	front.sendTo(t, s)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(front.target.Load())
			r.Out.Host = r.In.Host
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	front.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if end := front.dropped.Load(); end != nil && strings.HasSuffix(r.URL.Path, *end) {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front
}

func (front *balancer) sendTo(t *testing.T, s *servicetest.Service) {
	target, err := url.Parse(s.HTTPURL())
	must(t, err)
	front.target.Store(target)
}

func TestAFailedRequestIsMadeAgain(t *testing.T) {
	t.Parallel()
	i := newIsland(t, start(t), 2, 100)
	i.fell("dee", i.trees[:5]...)
	front := newBalancer(t, i.Service)
	front.dropped.Store(new("/scene"))
	b := open(t, front.URL)
	b.shows("#notice", "does not answer")
	front.dropped.Store(nil)
	b.counts("removed", 5)

	t.Log("Through a restart the map stays.")
	i.Stop()
	b.shows("#notice", "does not answer")
	b.counts("removed", 5)
	i.Resume()
	front.sendTo(t, i.Service)
	b.until(`document.getElementById('notice').hidden`)
}

func TestAMomentMayBeTypedBeforeTheWorldIsKnown(t *testing.T) {
	t.Parallel()
	i := newIsland(t, start(t), 2, 100)
	i.fell("dee", i.trees[:5]...)
	front := newBalancer(t, i.Service)
	front.dropped.Store(new("/head"))
	b := open(t, front.URL)
	b.write("#go-to", "3\r")
	b.shows("#notice", "does not answer")
	front.dropped.Store(nil)
	b.shows("#moment", "seq 3 of")
}

func TestAnotherHistoryIsLoadedAnew(t *testing.T) {
	t.Parallel()
	i := newIsland(t, start(t), 2, 100)
	i.fell("dee", i.trees[:5]...)
	backup, err := os.Create(filepath.Join(t.TempDir(), "backup"))
	must(t, err)
	_, err = i.Client.Backup(t.Context(), "island", new(events.BackupRequest), backup)
	must(t, err)
	must(t, backup.Close())
	i.fell("dee", i.trees[5:10]...)
	front := newBalancer(t, i.Service)
	b := open(t, front.URL)
	b.shows("#who", "dee", "10 events")

	t.Log("A restored folder, whose log has passed the page's seq before the page hears of it.")
	restored := filepath.Join(t.TempDir(), "restored")
	_, err = repair.Restore(t.Context(), restored, repair.Restoring{Files: []string{backup.Name()}})
	must(t, err)
	i.Service = servicetest.Start(t, ingest.Options{Data: restored, HTTP: "127.0.0.1:0"})
	i.fell("eve", i.trees[20:40]...)
	front.sendTo(t, i.Service)
	b.shows("#who", "5 events", "20 events")
	b.counts("removed", 25)

	t.Log("A world that is deleted and made again.")
	must(t, i.Client.Call(t.Context(), "island", "delete", &events.DeleteRequest{Apply: true}, new(events.Deletion)))
	// Which it says depends on whether the world's space has been freed yet.
	b.until(`/world island was deleted|there is no world "island"/.test(document.getElementById('notice').innerText)`)
	must(t, i.Client.Call(t.Context(), "island", "create", new(events.CreateRequest), new(events.Receipt)))
	i.cut(2)
	i.fell("flo", i.trees[:50]...)
	b.until(`[...document.querySelectorAll('#who h3')].map((e) => e.textContent).join() === 'flo'`)
	b.counts("removed", 50)
	b.until(`document.getElementById('notice').hidden`)

	t.Log("A trim keeps the world, and History says what it lacks.")
	must(t, i.Client.Call(t.Context(), "island", "trim", &events.TrimRequest{Before: timestamppb.Now(), Apply: true}, new(events.Trim)))
	b.shows("#who", "The kept history has no player's event")
	b.counts("removed", 50)
	b.shows("#events", "Warning:")
}

func TestTheLogin(t *testing.T) {
	t.Parallel()
	i := newIsland(t, start(t), 2, 10)
	i.fell("dee", i.trees...)
	file := filepath.Join(t.TempDir(), "access.yaml")
	setSecret := func(secret string) {
		must(t, os.WriteFile(file, fmt.Appendf(nil, "format: 1\nusers: [{name: maria, role: support, secret: %s}]\n", secret), 0o600))
	}
	setSecret("the-first-secret-word")
	i.Client.Conn.Close()
	i.Stop()
	i.Options.Access = file
	i.Resume()
	loggedInBy := func(secret string) string { return strings.Replace(i.HTTPURL(), "//", "//maria:"+secret+"@", 1) }

	b := open(t, loggedInBy("the-first-secret-word")+"/#world=island&tab=rollback&player=dee")
	b.shows("#login", "Logged in as maria")
	b.shows("#apply", "Roll back 10 changes")
	b.until(`document.getElementById('operator').readOnly && document.getElementById('operator').value === 'maria'`)
	b.until(`document.getElementById('operator').value = 'someone else'`)
	b.write("#reason", "Ticket 5\r")
	b.shows("#made", "maria: Ticket 5")
	b.press("#tabs", "World")
	b.shows("#actions", "maria · rolled back")

	setSecret("the-second-secret-word")
	must(t, i.ReloadAccess())
	b.shows("#notice", "Your login is no longer valid")
	b.shows("#log-in", "Log in")
	b.navigate("about:blank")
	b.navigate(loggedInBy("the-second-secret-word"))
	b.counts("design", 10)
}

// startBrokers runs a cluster of three, with JetStream.
func startBrokers(t *testing.T) (brokers []*server.Server, urls string) {
	var ports []int
	var routes, clients []string
	for range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
		routes = append(routes, "nats://"+listener.Addr().String())
		must(t, listener.Close())
	}
	for n, port := range ports {
		broker, err := server.NewServer(&server.Options{
			ServerName: fmt.Sprint("n", n), Host: "127.0.0.1", Port: -1, NoSigs: true, JetStream: true, StoreDir: t.TempDir(),
			Cluster: server.ClusterOpts{Name: "c", Host: "127.0.0.1", Port: port}, Routes: server.RoutesFromStr(strings.Join(routes, ",")),
		})
		must(t, err)
		broker.Start()
		t.Cleanup(broker.WaitForShutdown)
		t.Cleanup(broker.Shutdown)
		servicetest.Eventually(t, "a broker is up", func() bool { return broker.Addr() != nil })
		brokers = append(brokers, broker)
		clients = append(clients, broker.ClientURL())
	}
	servicetest.Eventually(t, "the brokers have a leader", func() bool { return slices.ContainsFunc(brokers, (*server.Server).JetStreamIsLeader) })
	return brokers, strings.Join(clients, ",")
}

func TestLiveGoesOnThroughAFailover(t *testing.T) {
	t.Parallel()
	brokers, urls := startBrokers(t)
	node := func(name string) *servicetest.Service {
		s := servicetest.Start(t, ingest.Options{NATS: urls, HTTP: "127.0.0.1:0", Cluster: cluster.Options{On: true, Node: name, Partitions: 1, Replicas: 3}})
		s.Client = servicetest.Connect(t, urls)
		return s
	}
	first := node("a")
	second := node("b")
	i := newIsland(t, second, 2, 100)
	i.fell("dee", i.trees[:5]...)
	front := newBalancer(t, first)
	b := open(t, front.URL)
	b.counts("removed", 5)
	b.until(`window.neverReloaded = true`)
	servicetest.Eventually(t, "the second node is ready", func() bool { return send(t, second.HTTPURL()+"/readyz", "").status == http.StatusOK })

	first.Stop()
	for _, broker := range brokers {
		if broker.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, "COPPICE_PARTITION_000") {
			broker.Shutdown()
			break
		}
	}
	b.shows("#notice", "does not answer")
	front.sendTo(t, second)
	i.fell("dee", i.trees[5:12]...)
	b.counts("removed", 12)
	b.shows("#who", "12 events")
	b.until(`document.getElementById('notice').hidden && window.neverReloaded`)
}
