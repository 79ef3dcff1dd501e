package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// This file has the scripts' ways of writing places, instances and outcomes.

// nothing is how an empty list is written.
const nothing = "nothing"

// expandRanges replaces each word such as 1..9 with its numbers.
func expandRanges(words []string) ([]string, error) {
	var expanded []string
	for _, w := range words {
		from, to, isRange := strings.Cut(w, "..")
		if !isRange {
			expanded = append(expanded, w)
			continue
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil {
			return nil, fmt.Errorf("%q is not a range such as 1..9", w)
		}
		for x := first; x <= last; x++ {
			expanded = append(expanded, strconv.Itoa(x))
		}
	}
	return expanded, nil
}

// parseInstances returns a plain instance for each place.
func parseInstances(words []string) ([]*events.Instance, error) {
	places, err := expandRanges(words)
	if err != nil {
		return nil, err
	}
	instances := make([]*events.Instance, len(places))
	for i, text := range places {
		place, err := parsePlace(text)
		if err != nil {
			return nil, err
		}
		instances[i] = &events.Instance{At: place}
	}
	return instances, nil
}

// parsePlace reads 100,50,7, and 100 as 100,0,0.
func parsePlace(text string) ([]float64, error) {
	place := make([]float64, 3)
	for i, part := range strings.SplitN(text, ",", len(place)) {
		var err error
		place[i], err = strconv.ParseFloat(part, 64)
		if err != nil {
			return nil, fmt.Errorf("%q is not a place such as 100 or 100,50,7", text)
		}
	}
	return place, nil
}

func placeText(at []float64) string {
	if len(at) == 3 && at[1] == 0 && at[2] == 0 {
		at = at[:1]
	}
	parts := make([]string, len(at))
	for i, x := range at {
		parts[i] = strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strings.Join(parts, ",")
}

var flowStyle = strings.NewReplacer(`":`, ": ", ",", ", ", `"`, "")

// flow writes a message as the scripts' YAML does.
func flow(message codec.Message) string {
	var compact bytes.Buffer
	data, err := codec.JSON.Marshal(message)
	if err == nil {
		err = json.Compact(&compact, data)
	}
	if err != nil {
		return err.Error()
	}
	return flowStyle.Replace(compact.String())
}

// unsigned returns the numbers without any -0, which mirrored axes make of 0.
func unsigned[F float32 | float64](numbers []F) []F {
	numbers = slices.Clone(numbers)
	for i, x := range numbers {
		if x == 0 {
			numbers[i] = 0
		}
	}
	return numbers
}

// unlessUsual leaves out a part that says what its absence would, since an engine can't tell the two apart.
func unlessUsual(part []float32, usual ...float32) []float32 {
	if slices.Equal(part, usual) {
		return nil
	}
	return unsigned(part)
}

func rotationUnlessNone(rotation []float32) []float32 { return unlessUsual(rotation, 0, 0, 0, 1) }
func scaleUnlessOne(scale []float32) []float32        { return unlessUsual(scale, 1, 1, 1) }

// instanceText writes an entry of a list as its place, and its other parts if it has any: 100{scale: [2, 2, 2]}.
func instanceText(instance *events.InstanceState) string {
	parts := &events.InstanceState{
		Id:        instance.Id,
		Rotation:  rotationUnlessNone(instance.Rotation),
		Scale:     scaleUnlessOne(instance.Scale),
		Custom:    instance.Custom,
		Animation: instance.Animation,
		Values:    instance.Values,
	}
	if parts.SizeVT() == 0 {
		return placeText(unsigned(instance.At))
	}
	return placeText(unsigned(instance.At)) + flow(parts)
}

func instanceTexts(list []*events.InstanceState) []string {
	texts := make([]string, len(list))
	for i, instance := range list {
		texts[i] = instanceText(instance)
	}
	return texts
}

// byPlace returns a list in an order that doesn't depend on how it came about.
func byPlace(list []*events.InstanceState) []*events.InstanceState {
	return slices.SortedFunc(slices.Values(list), func(a, b *events.InstanceState) int {
		if order := slices.Compare(a.At, b.At); order != 0 {
			return order
		}
		return cmp.Compare(instanceText(a), instanceText(b))
	})
}

// actorText writes an actor as its name, and its other parts if it has any.
func actorText(actor *events.ActorState) string {
	parts := proto.CloneOf(actor)
	parts.Actor = ""
	return actor.Actor + strings.TrimSuffix(flow(parts), "{}")
}

func sentence(words []string) string { return cmp.Or(strings.Join(words, " "), nothing) }

// receiptText writes a receipt's issues and trigger results with their indexes, as in AlreadyRemoved[0 2] fired[1].
func receiptText(receipt *events.Receipt) string {
	var words []string
	for _, issue := range receipt.Issues {
		words = append(words, fmt.Sprint(issue.Code, issue.Indexes))
	}
	for _, result := range receipt.Triggers {
		outcome := "fired"
		if !result.GetFired() {
			outcome = result.Why.String()
		}
		words = append(words, fmt.Sprintf("%s[%d]", outcome, result.Index))
	}
	return strings.Join(words, " ")
}

// shortened cuts a long text, to keep a failure readable.
func shortened(text string) string {
	const most = 600
	if len(text) <= most {
		return text
	}
	return fmt.Sprintf("%s… (%d bytes)", strings.ToValidUTF8(text[:most], ""), len(text))
}
