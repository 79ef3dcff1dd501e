package main

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
)

// This file has what the runner does to the world by itself, past the drivers.

// events reads a step's YAML as one event, or a list of them. One that needs a level and names none gets the step's.
func (s *step) events() ([]*events.Event, error) {
	list := strings.TrimSpace(s.body)
	if !strings.HasPrefix(list, "[") {
		list = "[" + list + "]"
	}
	batch := new(events.Batch)
	if err := parseYAML("events: "+list, batch); err != nil {
		return nil, err
	}
	level := s.level()
	for _, event := range batch.Events {
		if event.Level == "" && event.ConcernsOneLevel() {
			event.Level = level
		}
	}
	return batch.Events, nil
}

// writers are by verb. Play has a name of its own, since a shard that has used control is fenced by the epoch.
var writers = map[string]string{"append": "other", "control": "editor", "support": "desk"}

func (p *play) write(list ...*events.Event) (*events.Receipt, error) {
	return p.service.admin.Write(p.step, worldName, &events.Batch{Shard: writers[list[0].Verb()], Events: list})
}

func (p *play) send(step *step) (string, error) {
	list, err := step.events()
	if err != nil {
		return "", err
	}
	var remarks []string
	for _, event := range list {
		p.addPrefab(event)
		receipt, err := p.write(event)
		if err != nil {
			return "", err
		}
		remarks = append(remarks, strings.Fields(receiptText(receipt))...)
	}
	return strings.Join(remarks, " "), p.awaitDecided()
}

func (p *play) fell(step *step) (string, error) {
	list := step.list()
	instances, err := parseInstances(step.rest())
	if err != nil {
		return "", err
	}
	for some := range slices.Chunk(instances, events.MaxBatchEvents) {
		var fellings []*events.Event
		for _, instance := range some {
			removed := &events.InstanceRemoved{Actor: list.actor, Component: list.component, At: instance.At}
			body := &events.Event_InstanceRemoved{InstanceRemoved: removed}
			fellings = append(fellings, &events.Event{Level: list.level, Body: body})
		}
		receipt, err := p.write(fellings...)
		if err != nil || len(receipt.Issues) > 0 {
			return receiptText(receipt), err
		}
	}
	return "", nil
}

// trim drops all of the history so far.
func (p *play) trim(*step) (string, error) {
	trimmed := new(events.Trim)
	request := &events.TrimRequest{Before: timestamppb.Now(), Apply: true}
	if err := p.service.admin.Call(p.step, worldName, "trim", request, trimmed); err != nil {
		return "", err
	}
	if trimmed.Events == 0 {
		return "nothing trimmed", nil
	}
	return "", nil
}

// awaitDecided waits until the log has all the regrowth and resets that are due.
func (p *play) awaitDecided() error {
	return p.poll("the compactor has decided", func() (bool, error) {
		owed, err := p.service.admin.Worlds(p.step, &events.WorldsRequest{Owed: true})
		return len(owed.GetWorlds()) == 0, err
	})
}

func (p *play) history() ([]*events.Event, error) {
	var all []*events.Event
	request := new(events.ReadRequest)
	for {
		page, err := p.service.admin.Read(p.step, worldName, request)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Events...)
		if page.Through == page.Seq {
			return all, nil
		}
		request.After = page.Through
	}
}

func (p *play) log(step *step) (string, error) {
	log, err := p.history()
	return eventsText(log, step.rest()), err
}

// logOf returns the log's events of the type that a step names.
func (p *play) logOf(step *step) ([]*events.Event, error) {
	types := step.rest()
	log, err := p.history()
	return slices.DeleteFunc(log, func(event *events.Event) bool { return !slices.Contains(types, event.Type()) }), err
}

// countBatches holds the events of a type to having come in few batches.
func (p *play) countBatches(step *step) (string, error) {
	most, err := step.number("most", 1)
	if err != nil {
		return "", err
	}
	log, err := p.logOf(step)
	batches := len(slices.CompactFunc(log, func(a, b *events.Event) bool { return a.BatchId == b.BatchId }))
	if batches == 0 || batches > most {
		return fmt.Sprintf("%d batches", batches), err
	}
	return "", err
}

// checkFilled holds the log to having an event of a type for each call that fill had accepted, and no more.
func (p *play) checkFilled(step *step) (string, error) {
	log, err := p.logOf(step)
	if p.filled == 0 || len(log) != p.filled {
		return fmt.Sprintf("%d accepted, and %d logged", p.filled, len(log)), err
	}
	return "", err
}

// listShards waits until the service has the shards in the levels that the step expects, as in "a(Forest,Moor)".
func (p *play) listShards(step *step) (string, error) {
	var text string
	err := p.poll("the service lists those shards", func() (bool, error) {
		shards, err := p.service.admin.Shards(p.step, worldName)
		var words []string
		for _, info := range shards {
			if len(info.Levels) > 0 {
				words = append(words, info.Shard+"("+strings.Join(info.Levels, ",")+")")
			}
		}
		if err == nil {
			text = sentence(words)
		}
		return text == step.want, err
	})
	if err != nil {
		return "", fmt.Errorf("%w; it has %s", err, text)
	}
	return text, nil
}
