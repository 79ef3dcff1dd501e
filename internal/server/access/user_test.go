package access_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/broker"
	"github.com/coppice/coppice/internal/server/access"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/signature"
)

func (g *guarded) actions(request *events.AuditRequest) []*events.Action {
	var list events.ActionList
	must(g.T, g.admin.Call(g.Context(), bus.NoWorld, "audit", request, &list))
	return list.Actions
}

func (g *guarded) latest() *events.Action { return g.actions(&events.AuditRequest{Limit: 1})[0] }

func eviction() string {
	return fmt.Sprintf(`{"id": %q, "shard": "admin", "events": [{"shard_evicted": {"shard": "a", "reason": "stuck"}}]}`, client.NewID())
}

// send sends JSON with a header of the test's own, and returns the error's message or "".
func (g *guarded) send(conn *nats.Conn, subject, body, login string) string {
	request := &nats.Msg{Subject: subject, Data: []byte(body), Header: nats.Header{}}
	if login != "" {
		request.Header.Set(signature.Header, login)
	}
	reply, err := conn.RequestMsgWithContext(g.Context(), request)
	must(g.T, err)
	return reply.Header.Get("Nats-Service-Error")
}

// edit changes the access file, and leaves it to the caller to have it read.
func (g *guarded) edit(change func(file *access.File, users map[string]*access.User)) {
	file, err := access.Read(g.path())
	must(g.T, err)
	users := map[string]*access.User{}
	for _, u := range file.Users {
		users[u.Name] = u
	}
	change(file, users)
	text, err := yaml.Marshal(file)
	must(g.T, err)
	must(g.T, os.WriteFile(g.path(), text, 0o600))
}

// rollBack has support roll a felling back in the admin's name, and checks all that tells of it.
func (g *guarded) rollBack(world, loggedOperator string, call func(*events.RollbackRequest) *events.Rollback) {
	planting := servicetest.Event(g, `{"level": "L", "player": "bob", "actor_spawned": {"actor": "Hut%s", "class": "Hut", "at": [0, 0, 0]}}`, client.NewID())
	_, err := g.admin.Write(g.Context(), world, &events.Batch{Shard: "a", Events: []*events.Event{planting}})
	must(g.T, err)
	request := &events.RollbackRequest{Filter: &events.Filter{Only: &events.Selection{Players: []string{"bob"}}}}
	request.Plan = call(request).Plan
	request.Id = client.NewID()
	request.Operator = "admin"
	request.Reason = "ticket 7"
	done := call(request)

	got := g.actions(&events.AuditRequest{Worlds: []string{world}, Limit: 1})[0]
	if got.User != "support" || got.Operator != loggedOperator || got.Reason != "ticket 7" || got.BatchId != done.Id || got.Type != "rolled_back" {
		g.Errorf("the audit list has %v", got)
	}
	for _, event := range servicetest.Log(g, g.admin, world, 0) {
		if event.BatchId == done.Id && event.User != "support" || event.GetActorSpawned() != nil && event.User != "" {
			g.Errorf("the log has %v", event)
		}
	}
	if rows := servicetest.Rows(g, g.admin, world, new(events.RowsRequest)); rows[len(rows)-1].User != "support" {
		g.Errorf("the last row is %v", rows[len(rows)-1])
	}
}

func (g *guarded) rollBackEachWay(world string) {
	support := g.connect("support")
	g.rollBack(world, "admin", func(request *events.RollbackRequest) *events.Rollback {
		answer := new(events.Rollback)
		must(g.T, support.Call(g.Context(), world, "rollback", request, answer))
		return answer
	})
	g.rollBack(world, "admin", func(request *events.RollbackRequest) *events.Rollback {
		body, err := codec.JSON.Marshal(request)
		must(g.T, err)
		return g.rollbackIn(g.postAsSupport("/v1/worlds/"+world+"/rollback", string(body)))
	})
	// The console takes no operator from someone who has logged in.
	g.rollBack(world, "support", func(request *events.RollbackRequest) *events.Rollback {
		text := g.postAsSupport("/console/api/worlds/"+world+"/repair", fmt.Sprintf(
			`{"terms": [{"trait": "player", "value": "bob"}], "plan": %q, "id": %q, "operator": %q, "reason": %q}`,
			request.Plan, request.Id, request.Operator, request.Reason))
		var answer struct{ Repair json.RawMessage }
		if err := json.Unmarshal(text, &answer); err != nil || answer.Repair == nil {
			g.Fatalf("the console answers %s", text)
		}
		return g.rollbackIn(answer.Repair)
	})
}

func (g *guarded) postAsSupport(path, body string) []byte {
	response := g.request("POST", path, body, func(r *http.Request) {
		r.SetBasicAuth("support", g.secrets["support"])
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("Origin", g.HTTPURL())
	})
	text, err := io.ReadAll(response.Body)
	must(g.T, errors.Join(err, response.Body.Close()))
	return text
}

func (g *guarded) rollbackIn(text []byte) *events.Rollback {
	answer := new(events.Rollback)
	if err := codec.JSON.Unmarshal(text, answer); err != nil {
		g.Fatalf("the answer is %s", text)
	}
	return answer
}

func TestAnActionCarriesTheLoginAndNotTheOperator(t *testing.T) {
	eachBroker(t, func(g *guarded) { g.rollBackEachWay("mine") })
}

func TestALoginTravelsBetweenNodes(t *testing.T) {
	long.Test(t)
	g := withKeys(t)
	g.startBroker()
	// Each node follows one partition, so the second one's HTTP must pass some requests on.
	for p := range 2 {
		node, err := ingest.Start(ingest.Options{
			Data: t.TempDir(), HTTP: "127.0.0.1:0", Access: g.path(),
			NATS: g.withLogin(g.external.URL(), "ingest"), Login: broker.Login{CA: g.ca()},
			Cluster: cluster.Options{On: true, Node: fmt.Sprint("n", p), Partitions: 2, Follow: []int{p}, Replicas: 1},
		})
		must(t, err)
		t.Cleanup(func() { must(t, node.Close()) })
		g.Service = node
	}
	g.admin = g.connect("admin")
	worlds := map[int]string{}
	for i := 0; len(worlds) < 2; i++ {
		worlds[store.PartitionOf(fmt.Sprint("w", i), 2)] = fmt.Sprint("w", i)
	}
	for _, world := range worlds {
		g.rollBackEachWay(world)
	}
	must(t, g.admin.Call(t.Context(), worlds[0], "backup", new(events.BackupRequest), new(events.BackupPage)))
	must(t, g.admin.Call(t.Context(), worlds[1], "delete", &events.DeleteRequest{Apply: true}, new(events.Deletion)))

	var got []string
	for request := (&events.AuditRequest{Limit: 3, Users: []string{"admin", "support"}}); ; {
		var page events.ActionList
		must(t, g.admin.Call(t.Context(), bus.NoWorld, "audit", request, &page))
		for _, action := range page.Actions {
			got = append(got, action.User+" "+action.Type)
		}
		if request.Page = page.Next; request.Page == "" {
			break
		}
	}
	want := append([]string{"admin delete", "admin backup"}, slices.Repeat([]string{"support rolled_back"}, 6)...)
	if !slices.Equal(got, want) {
		t.Errorf("the partitions' lists come to %q", got)
	}
}

func TestASenderCannotForgeAUser(t *testing.T) {
	eachBroker(t, func(g *guarded) {
		conn := g.connect("support").Conn
		subject := bus.Subject("mine", "support")
		body := eviction()
		now := time.Now()
		before := g.latest()
		for name, login := range map[string]string{
			"a bare name":       "admin",
			"its own secret":    signature.Sign("admin", g.secrets["support"], subject, []byte(body), now),
			"another body's":    signature.Sign("admin", g.secrets["admin"], subject, []byte(eviction()), now),
			"another subject's": signature.Sign("admin", g.secrets["admin"], bus.Subject("theirs", "support"), []byte(body), now),
			"a lesser role's":   signature.Sign("analytics", g.secrets["analytics"], subject, []byte(body), now),
		} {
			if g.send(conn, subject, body, login) == "" {
				g.Errorf("%s is taken for a login", name)
			}
		}
		inBatch := strings.Replace(body, `{"shard_evicted"`, `{"user": "admin", "shard_evicted"`, 1)
		if refusal := g.send(conn, subject, inBatch, ""); !strings.Contains(refusal, "user") {
			g.Errorf("a user within the batch gets %q", refusal)
		}
		deletion := bus.Subject("mine", "delete")
		overheard := signature.Sign("admin", g.secrets["admin"], deletion, []byte(`{"apply": true}`), now.Add(-time.Hour))
		if refusal := g.send(g.admin.Conn, deletion, `{"apply": true}`, overheard); !strings.Contains(refusal, "clocks") {
			g.Errorf("a deletion that was signed an hour ago gets %q", refusal)
		}
		if got := g.latest(); !proto.Equal(got, before) {
			g.Errorf("the audit list has gained %v", got)
		}

		must(g.T, conn.PublishRequest(subject, "_INBOX.admin.x", []byte(body)))
		servicetest.Eventually(g, "the eviction is noted", func() bool { return g.latest().Type == "shard_evicted" })
		if got := g.latest(); got.User != "" || got.Shard != "admin" {
			g.Errorf("an unsigned request with the admin's reply subject is noted as %v", got)
		}
	})
}

func TestTheFileCanRequireAUser(t *testing.T) {
	eachBroker(t, func(g *guarded) {
		g.edit(func(file *access.File, _ map[string]*access.User) { file.RequireUser = true })
		must(g.T, g.ReloadAccess())
		conn := g.connect("support").Conn
		subject := bus.Subject("mine", "support")
		body := eviction()
		for _, login := range []string{"", signature.Sign("stranger", "0123456789abcdef", subject, []byte(body), time.Now())} {
			if refusal := g.send(conn, subject, body, login); !strings.Contains(refusal, "requires a user") {
				g.Errorf("the login %q gets %q", login, refusal)
			}
		}
		if refusal := g.send(conn, bus.Subject("mine", "slots"), "", ""); refusal != "" {
			g.Errorf("a read gets %q", refusal)
		}
		signed := signature.Sign("support", g.secrets["support"], subject, []byte(body), time.Now())
		if refusal := g.send(conn, subject, body, signed); refusal != "" || g.latest().User != "support" {
			g.Errorf("a signed request gets %q, and is noted as %v", refusal, g.latest())
		}
	})
}
