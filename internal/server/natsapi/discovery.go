package natsapi

import (
	"crypto/rand"
	"encoding/json"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
)

// discovery answers `nats micro`. The package micro isn't used for the verbs themselves: it
// would time only the start of a request, and reply to any subject that a sender names.
type discovery struct {
	identity micro.ServiceIdentity
	started  time.Time
	info     []micro.EndpointInfo

	mu    sync.Mutex
	stats map[string]*micro.EndpointStats
}

func newDiscovery() *discovery {
	d := &discovery{
		identity: micro.ServiceIdentity{Name: "coppice", ID: rand.Text(), Version: "1.0.0", Metadata: map[string]string{}},
		started:  time.Now().UTC(), stats: map[string]*micro.EndpointStats{},
	}
	for _, verb := range verbs.Verbs() {
		subject := bus.Subject("*", verb.Name)
		if verb.Scope == verbs.NoWorld {
			subject = bus.Subject(bus.NoWorld, verb.Name)
		}
		d.info = append(d.info, micro.EndpointInfo{Name: verb.Name, Subject: subject, QueueGroup: queueGroup, Metadata: map[string]string{
			"summary": verb.Summary, "request": string(verb.Request.FullName()), "reply": string(verb.Reply.FullName()),
		}})
		d.stats[verb.Name] = &micro.EndpointStats{Name: verb.Name, Subject: subject, QueueGroup: queueGroup}
	}
	return d
}

func (d *discovery) count(verb string, took time.Duration, failure *events.Error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if stats := d.stats[verb]; stats != nil {
		stats.NumRequests, stats.ProcessingTime = stats.NumRequests+1, stats.ProcessingTime+took
		if failure != nil { // Its message may name a world or a player.
			stats.NumErrors, stats.LastError = stats.NumErrors+1, failure.Code
		}
	}
}

func (d *discovery) subscribe(conn *nats.Conn) error {
	for _, verb := range []micro.Verb{micro.PingVerb, micro.InfoVerb, micro.StatsVerb} {
		for _, to := range [][2]string{{}, {d.identity.Name}, {d.identity.Name, d.identity.ID}} {
			subject, err := micro.ControlSubject(verb, to[0], to[1])
			if err == nil {
				_, err = conn.Subscribe(subject, func(msg *nats.Msg) {
					if answer, err := d.answer(verb); err == nil && isInbox(msg.Reply) {
						_ = msg.Respond(answer) // The tool asks again if it hears nothing.
					}
				})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *discovery) answer(verb micro.Verb) ([]byte, error) {
	switch verb {
	case micro.PingVerb:
		return json.Marshal(micro.Ping{ServiceIdentity: d.identity, Type: micro.PingResponseType})
	case micro.InfoVerb:
		return json.Marshal(micro.Info{ServiceIdentity: d.identity, Type: micro.InfoResponseType, Description: "Persistence for game worlds", Endpoints: d.info})
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	answer := micro.Stats{ServiceIdentity: d.identity, Type: micro.StatsResponseType, Started: d.started}
	for _, endpoint := range d.info {
		stats := d.stats[endpoint.Name]
		stats.AverageProcessingTime = stats.ProcessingTime / time.Duration(max(stats.NumRequests, 1))
		answer.Endpoints = append(answer.Endpoints, stats)
	}
	return json.Marshal(answer)
}
