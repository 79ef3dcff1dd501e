package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// run is one script being run.
type run struct {
	host      host
	client    *client.Client
	previewed repair
	// machine is set for a script that waits.
	machine *servicetest.Machine
	// seq is how far the script has seen the log.
	seq uint64
	// paused is set while decisions are held back, and unsaid holds those that a hosted compactor made all the same.
	paused bool
	unsaid strings.Builder
}

func (r *run) command(t *testing.T, d *datadriven.TestData) string {
	switch d.Cmd {
	case "design":
		design, renames, _ := strings.Cut(d.Input, "renames:")
		return r.send(t, d, "design_set:\n  design:\n"+indent(design)+"\n  renames: "+cmp.Or(renames, "[]"))
	case "build":
		return r.build(t, d)
	case "rules":
		return r.send(t, d, "rules_set:\n"+indent(cmp.Or(d.Input, "{}")))
	case "send":
		var texts []string
		for text := range strings.Lines(d.Input) {
			if strings.HasPrefix(text, " ") { // An indented line goes on from the one before.
				texts[len(texts)-1] += text
			} else {
				texts = append(texts, text)
			}
		}
		for i, text := range texts {
			texts[i] = "{" + text + "}"
		}
		return r.send(t, d, texts...)
	case "show":
		return r.show(t, d)
	case "atomic":
		return r.atomic(t, d)
	case "state":
		return r.state(t, d)
	case "slots":
		return r.slots(t)
	case "shards":
		return r.shards(t)
	case "renew":
		return r.renew(t, d)
	case "expire":
		return r.expire(t, d)
	case "read":
		return r.read(t, d)
	case "find":
		return r.find(t, d)
	case "story":
		return r.story(t, d)
	case "rollback", "revert":
		return r.previewRepair(t, d)
	case "apply":
		return r.applyRepair(t, d)
	case "wait", "jump":
		return r.wait(t, d)
	case "restart":
		r.host.restart()
		return ""
	case "compactor":
		return r.pauseCompactor(t, d.HasArg("stop"))
	default:
		d.Fatalf(t, "unknown command %s", d.Cmd)
		return ""
	}
}

func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

func argument(t *testing.T, d *datadriven.TestData, name, otherwise string) string {
	d.MaybeScanArgs(t, name, &otherwise)
	return otherwise
}

func number(t *testing.T, d *datadriven.TestData, name string) *uint64 {
	if n := new(uint64); d.MaybeScanArgs(t, name, n) {
		return n
	}
	return nil
}

// send writes a batch for each event, so that an issue's line is plain, and waits for each one's decisions.
func (r *run) send(t *testing.T, d *datadriven.TestData, texts ...string) string {
	var out strings.Builder
	for i, text := range texts {
		event := new(events.Event)
		if err := parse(text, event); err != nil {
			d.Fatalf(t, "%s: %v", text, err)
		}
		if event.Level == "" && event.ConcernsOneLevel() {
			event.Level = argument(t, d, "level", defaultLevel)
		}
		receipt, err := r.client.Write(t.Context(), worldName, &events.Batch{
			Shard: argument(t, d, "shard", "eu-1"), Epoch: number(t, d, "epoch"), Session: number(t, d, "session"), Events: []*events.Event{event},
		})
		if refusal, ok := errors.AsType[*events.Error](err); ok {
			fmt.Fprintf(&out, "%d: refused: %s\n", i+1, refusal.Code)
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		for _, remark := range remarks(receipt) {
			fmt.Fprintf(&out, "%d: %s\n", i+1, remark)
		}
		for _, fact := range r.news(t, receipt.Seq) {
			if r.paused && fact.Shard == "" {
				r.unsaid.WriteString(announce(fact))
			} else if d.HasArg("facts") || fact.Type() != event.Type() && announce(fact) != "" {
				fmt.Fprintf(&out, "%d: %s", i+1, line(fact))
			}
		}
	}
	return out.String()
}

func remarks(receipt *events.Receipt) []string {
	var list []string
	for _, issue := range receipt.Issues {
		list = append(list, issue.Code+map[bool]string{true: ", stored", false: ", left out"}[issue.GetApplied()])
	}
	for _, result := range receipt.Triggers {
		if !result.GetFired() {
			list = append(list, "not fired: "+result.Why.String())
		}
	}
	return list
}

// announce leaves out the end of a build, which every entry has.
func announce(fact *events.Event) string {
	if fact.GetLevelBuilt() != nil {
		return ""
	}
	return line(fact)
}

// news returns what the log has got, once all that can be is decided.
func (r *run) news(t *testing.T, seq uint64) []*events.Event {
	if seq == 0 {
		return nil
	}
	r.host.settle(t)
	news := servicetest.Log(t, r.client, worldName, r.seq)
	r.seq += uint64(len(news))
	return news
}

// pauseCompactor shows that a late compactor decides what a prompt one does.
func (r *run) pauseCompactor(t *testing.T, pause bool) string {
	r.paused = pause
	r.host.holdDecisions(pause)
	for _, fact := range r.news(t, r.seq) {
		r.unsaid.WriteString(announce(fact))
	}
	defer r.unsaid.Reset()
	return r.unsaid.String()
}

func (r *run) show(t *testing.T, d *datadriven.TestData) string {
	request := &events.StateRequest{Level: argument(t, d, "level", defaultLevel), Slot: argument(t, d, "slot", ""), AtSeq: number(t, d, "at")}
	request.Memory = d.HasArg("memory")
	request.WithDesign = d.HasArg("with_design")
	state, err := r.client.State(t.Context(), worldName, request)
	if refusal, ok := errors.AsType[*events.Error](err); ok {
		return "refused: " + refusal.Code
	} else if err != nil {
		t.Fatal(err)
	}
	level, out := state.Levels[0], ""
	if d.HasArg("clocks") {
		out = line(&events.State{Epoch: state.Epoch, PlayTime: state.PlayTime, GameTime: state.GameTime})
	}
	for _, component := range level.Components {
		if component.WholeList { // Its order is not part of the answer.
			slices.SortStableFunc(component.Instances, func(a, b *events.InstanceState) int { return slices.Compare(a.At, b.At) })
		}
		out += line(component)
	}
	level.Level, level.Components = "", nil
	for _, field := range fields(level) {
		out += field + "\n"
	}
	return cmp.Or(out, "as designed")
}

func (r *run) slots(t *testing.T) string {
	list, err := r.client.Slots(t.Context(), worldName)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	out.WriteString(lines(list.Slots))
	list.Slots = nil
	for _, field := range fields(list) {
		out.WriteString(field + "\n")
	}
	return out.String()
}
