package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/oklog/ulid/v2"
	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/client"
)

func (a *app) publishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish FILE",
		Short: "Send a file of events to a world",
		Long: `Send events to a world, from JSON Lines or one JSON array (- is standard input).

The whole file is checked first. After each clock event, publish waits for what
regrows or resets. An event that gets an issue is a warning, not a failure.

For several worlds, publish only shows what it would send unless you give --apply.`,
		Example: `  coppice publish session.jsonl --world demo
  echo '{"clock_advanced": {"play_time": 3600}}' | coppice publish - --world demo`,
	}
	worlds := realmFlags(cmd)
	asJSON := jsonFlag(cmd)
	shard := cmd.Flags().String("shard", "", "write under this shard's `NAME`, and be fenced as it would be")
	atomic := cmd.Flags().Bool("atomic", false, "send the file as one batch, and store none of it if any event would be left out")
	several := publishFlagsForSeveral(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkNames("--shard", cmp.Or(*shard, ownShard)); err != nil {
			return err
		}
		ctx, in := cmd.Context(), input{path: args[0]}
		batches, err := a.readBatches(ctx, in)
		if err != nil {
			return err
		}
		if *atomic && len(batches) > 1 {
			return fmt.Errorf("%s:%d: a second batch would begin here; with --atomic, give at most %d events in %d KiB, "+
				"all of one verb, with no clock event but the last", in.name(), batches[1][0].Line,
				events.MaxBatchEvents, events.MaxBatchBytes>>10)
		}
		p := publication{file: in, batches: batches, shard: *shard, atomic: *atomic, asJSON: *asJSON}
		if worlds.one() == "" || several.line.typed["plan"] {
			return several.publish(ctx, a, worlds, p)
		}
		c, err := a.connectForLong(ctx, worlds.one())
		if err != nil {
			return err
		}
		_, err = p.sendTo(ctx, a, c, worlds.one())
		return err
	}
	return cmd
}

// publication is a file of events that has been checked, and how to send it.
type publication struct {
	file           input
	batches        []batch
	shard          string
	atomic, asJSON bool
	// run, unless it is zero, is what the batches' ids are made from, so that the file can be sent again.
	run ulid.ULID
}

// sendTo reports whether the world has taken any batch that it didn't have.
func (p publication) sendTo(ctx context.Context, a *app, c *client.Client, world string) (bool, error) {
	w, err := newWriter(ctx, c, world, p.shard)
	if err != nil {
		return false, err
	}
	w.atomic = p.atomic
	w.run = p.run
	summary, err := a.publish(ctx, w, p.file.name(), p.batches)
	switch {
	case p.asJSON:
		err = cmp.Or(err, a.printSummary(summary))
	case err != nil:
	case summary.Events == 0:
		a.printf("published no events: %s holds none", p.file.name())
	case w.fresh == 0:
		a.printf("had the whole file from an earlier run of this plan")
	default:
		a.printf("published %s in %s; %s is at seq %d",
			count(summary.Events, "event"), count(summary.Batches, "batch"), world, summary.Seq)
	}
	return w.fresh > 0, err
}

// batch is a run of a file's events that can travel together.
type batch []importer.Entry

func (a *app) readBatches(ctx context.Context, in input) ([]batch, error) {
	var done func()
	in.advance, done = a.progress("checking", in.size())
	defer done()
	entries, err := read(ctx, a, in, importer.Events)
	if err != nil {
		return nil, err
	}
	return cutBatches(in.name(), entries)
}

// cutBatches ends a batch at the limits, where the verb changes, and after each clock event.
func cutBatches(file string, entries []importer.Entry) ([]batch, error) {
	const (
		room    = events.MaxBatchBytes - 2*events.MaxNameBytes // Less the batch's own fields.
		framing = 4
	)
	var batches []batch
	start, used := 0, 0
	for i, entry := range entries {
		size := entry.Event.SizeVT() + framing
		if size > room {
			return nil, fmt.Errorf("%s:%d: the event has %d bytes, more than a batch holds; send a design with design push", file, entry.Line, size)
		}
		if i > start {
			last := entries[i-1].Event
			if i-start == events.MaxBatchEvents || used+size > room || last.IsClockEvent() || last.Verb() != entry.Event.Verb() {
				batches, start, used = append(batches, entries[start:i]), i, 0
			}
		}
		used += size
	}
	if start < len(entries) {
		batches = append(batches, entries[start:])
	}
	return batches, nil
}

func (b batch) events() []*events.Event {
	list := make([]*events.Event, len(b))
	for i, entry := range b {
		list[i] = entry.Event
	}
	return list
}

// lines returns where the events at these positions stand in the file. What
// names no event concerns the last, which is the one that a batch settles on.
func (b batch) lines(indexes ...uint32) []int {
	var lines []int
	for _, index := range indexes {
		if int(index) < len(b) {
			lines = append(lines, b[index].Line)
		}
	}
	if len(lines) == 0 {
		return []int{b[len(b)-1].Line}
	}
	return lines
}

// publishSummary counts what got a receipt. The seq, epoch and clocks are the last receipt's.
type publishSummary struct {
	Events   int           `json:"events"`
	Batches  int           `json:"batches"`
	Seq      uint64        `json:"seq,string,omitempty"`
	Epoch    uint64        `json:"epoch,string,omitempty"`
	PlayTime *float64      `json:"play_time,omitempty"`
	GameTime *float64      `json:"game_time,omitempty"`
	Issues   []lineIssue   `json:"issues"`
	Triggers []lineTrigger `json:"triggers,omitempty"`
}

// lineTrigger is what came of an entry or a use.
type lineTrigger struct {
	Line    int    `json:"line"`
	Trigger string `json:"trigger"`
	Fired   bool   `json:"fired"`
	Why     string `json:"why,omitempty"`
}

func (b batch) triggerResults(receipt *events.Receipt) []lineTrigger {
	var results []lineTrigger
	for _, result := range receipt.Triggers {
		if int(result.Index) >= len(b) {
			continue
		}
		entry := b[result.Index]
		touched := cmp.Or(entry.Event.GetTriggerEntered(), entry.Event.GetTriggerUsed())
		found := lineTrigger{Line: entry.Line, Trigger: touched.GetTrigger(), Fired: result.GetFired()}
		if !found.Fired {
			found.Why = result.Why.String()
		}
		results = append(results, found)
	}
	return results
}

type lineIssue struct {
	Code    string `json:"code"`
	Lines   []int  `json:"lines"`
	Applied bool   `json:"applied"`
	Message string `json:"message"`
}

func (a *app) publish(ctx context.Context, w *writer, file string, batches []batch) (publishSummary, error) {
	total := 0
	for _, b := range batches {
		total += len(b)
	}
	advance, done := a.progress("publishing", int64(total))
	defer done()
	summary := publishSummary{Issues: []lineIssue{}}
	for _, b := range batches {
		receipt, err := w.write(ctx, b.events()...)
		if err != nil {
			return summary, b.failure(file, err, summary.Events, total)
		}
		summary.Events += len(b)
		summary.Batches++
		summary.Seq, summary.Epoch, summary.PlayTime, summary.GameTime = receipt.Seq, receipt.Epoch, receipt.PlayTime, receipt.GameTime
		for _, issue := range receipt.Issues {
			found := lineIssue{issue.Code, b.lines(issue.Indexes...), issue.GetApplied(), issue.Message}
			summary.Issues = append(summary.Issues, found)
			a.warnf("%s:%d: %s: %s%s", file, found.Lines[0], found.Code, found.Message, alsoOn(found.Lines[1:]))
		}
		for _, result := range b.triggerResults(receipt) {
			if summary.Triggers = append(summary.Triggers, result); !result.Fired {
				a.warnf("%s:%d: trigger %s didn't fire: %s", file, result.Line, word(result.Trigger), result.Why)
			}
		}
		advance(len(b))
	}
	return summary, nil
}

// failure says how far the file got, so that the rest can be sent without repeating any.
func (b batch) failure(file string, err error, sent, total int) error {
	first, last := b[0].Line, b[len(b)-1].Line
	line, fate := first, fmt.Sprintf("those on lines %d to %d may be too, and none after", first, last)
	if failure, ok := errors.AsType[*events.Error](err); ok && !failure.GetRetryable() {
		fate = fmt.Sprintf("none from line %d on", first)
		if failure.Index != nil {
			line = b.lines(*failure.Index)[0]
		}
	}
	return fmt.Errorf("%s:%d: %w; %d of %s are published, %s", file, line, err, sent, count(total, "event"), fate)
}

func alsoOn(lines []int) string {
	var numbers []string
	for _, line := range lines {
		numbers = append(numbers, strconv.Itoa(line))
	}
	if len(numbers) == 0 {
		return ""
	}
	_, noun, _ := strings.Cut(count(len(lines), "line"), " ")
	return " (also " + noun + " " + someOf(numbers) + ")"
}
