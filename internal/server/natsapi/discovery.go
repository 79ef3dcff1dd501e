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

	// mu guards stats, which is by verb, and what it points to.
	mu    sync.Mutex
	stats map[string]*micro.EndpointStats
}

func newDiscovery() *discovery {
	d := &discovery{
		identity: micro.ServiceIdentity{
			Name:     "coppice",
			ID:       rand.Text(),
			Version:  "1.0.0",
			Metadata: map[string]string{},
		},
		started: time.Now().UTC(),
		stats:   map[string]*micro.EndpointStats{},
	}
	for _, verb := range verbs.Verbs() {
		subject := bus.Subject("*", verb.Name)
		if verb.Scope == verbs.NoWorld {
			subject = bus.Subject(bus.NoWorld, verb.Name)
		}
		d.info = append(d.info, micro.EndpointInfo{
			Name:       verb.Name,
			Subject:    subject,
			QueueGroup: queueGroup,
			Metadata: map[string]string{
				"summary": verb.Summary,
				"request": string(verb.Request.FullName()),
				"reply":   string(verb.Reply.FullName()),
			},
		})
		d.stats[verb.Name] = &micro.EndpointStats{Name: verb.Name, Subject: subject, QueueGroup: queueGroup}
	}
	return d
}

func (d *discovery) count(verb string, took time.Duration, failure *events.Error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	stats := d.stats[verb]
	if stats == nil {
		return
	}
	stats.NumRequests++
	stats.ProcessingTime += took
	if failure != nil {
		stats.NumErrors++
		// Only the code is shown, since the message may name a world or a player.
		stats.LastError = failure.Code
	}
}

// subscribe listens for each question as it is put to all services, to all of this name, and to this process.
func (d *discovery) subscribe(conn *nats.Conn) error {
	addressees := []struct{ name, id string }{
		{},
		{name: d.identity.Name},
		{name: d.identity.Name, id: d.identity.ID},
	}
	for _, verb := range []micro.Verb{micro.PingVerb, micro.InfoVerb, micro.StatsVerb} {
		for _, to := range addressees {
			subject, err := micro.ControlSubject(verb, to.name, to.id)
			if err != nil {
				return err
			}
			_, err = conn.Subscribe(subject, func(msg *nats.Msg) { d.handle(verb, msg) })
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *discovery) handle(verb micro.Verb, msg *nats.Msg) {
	answer, err := d.answer(verb)
	if err == nil && isInbox(msg.Reply) {
		_ = msg.Respond(answer) // The tool asks again if it hears nothing.
	}
}

func (d *discovery) answer(verb micro.Verb) ([]byte, error) {
	switch verb {
	case micro.PingVerb:
		return json.Marshal(micro.Ping{ServiceIdentity: d.identity, Type: micro.PingResponseType})
	case micro.InfoVerb:
		return json.Marshal(micro.Info{
			ServiceIdentity: d.identity,
			Type:            micro.InfoResponseType,
			Description:     "Persistence for game worlds",
			Endpoints:       d.info,
		})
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
