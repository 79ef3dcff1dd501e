package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client/typed"
)

// question is a link's filter, as it was typed.
type question struct {
	scope
	// AllLevels lets the filter reach beyond the scope.
	AllLevels bool   `json:"all_levels"`
	Terms     []term `json:"terms"`
	// Zone is the browser's, for times that name none.
	Zone string `json:"zone"`
}

// term is one setting of a link, such as not-player=ann.
type term struct {
	Trait   string `json:"trait"`
	Negated bool   `json:"negated"`
	Value   string `json:"value"`
	// Shape is filled in for a place.
	Shape *asJSON[*events.Shape] `json:"shape,omitempty"`
}

// nameTraits are the terms that take a name.
var nameTraits = map[string]func(*events.Selection) *[]string{
	"player": func(s *events.Selection) *[]string { return &s.Players },
	"shard":  func(s *events.Selection) *[]string { return &s.Shards },
	"type":   func(s *events.Selection) *[]string { return &s.Types },
	"mesh":   func(s *events.Selection) *[]string { return &s.Meshes },
	"actor":  func(s *events.Selection) *[]string { return &s.Actors },
	"class":  func(s *events.Selection) *[]string { return &s.Classes },
	"area":   func(s *events.Selection) *[]string { return &s.Areas },
}

// reading is what a question means.
type reading struct {
	// Terms are the question's, with each time as an instant, so that a link means the same to everyone.
	Terms []term `json:"terms"`
	// Filter is for History, Shown is that within the scope whatever AllLevels says, and Span is its times alone there.
	Filter asJSON[*events.Filter] `json:"filter"`
	Shown  asJSON[*events.Filter] `json:"shown"`
	Span   asJSON[*events.Filter] `json:"span"`
	// Error says why the filters can't be used. The sound terms are still described.
	Error string `json:"error,omitempty"`
}

// terms reads the question in the body.
func terms(r *http.Request) (reply, error) {
	var q question
	if err := readJSON(r, &q); err != nil {
		return reply{}, err
	}
	filter, failure := q.read()
	answer := reading{Terms: q.Terms}
	answer.Filter.message = within(q.reach(), filter)
	answer.Shown.message = within(q.scope, filter)
	answer.Span.message = within(q.scope, &events.Filter{Since: filter.Since, Until: filter.Until})
	if failure != nil {
		answer.Error = messageOf(failure)
	}
	return jsonReply(answer)
}

// reach returns the scope that the filter keeps to, which is empty for none.
func (q *question) reach() scope {
	if q.AllLevels {
		return scope{}
	}
	return q.scope
}

// within returns a copy of a filter that keeps to a scope.
func within(s scope, filter *events.Filter) *events.Filter {
	narrowed := &events.Filter{Only: s.selection()}
	proto.Merge(narrowed, filter)
	return narrowed
}

// read returns what the terms pick anywhere, and completes them. With an error, the filter lacks the terms at fault.
func (q *question) read() (*events.Filter, error) {
	filter := &events.Filter{Only: new(events.Selection), Except: new(events.Selection)}
	now, failure := nowIn(q.Zone)
	for i := range q.Terms {
		failure = cmp.Or(failure, q.Terms[i].addTo(filter, now))
	}
	return filter, asRefusal(cmp.Or(failure, q.check(), filter.Check()))
}

func nowIn(zoneName string) (time.Time, error) {
	zone, err := typed.Zone(zoneName)
	if err != nil {
		return time.Now(), err
	}
	return time.Now().In(zone), nil
}

// addTo refuses a term that it doesn't know, since leaving one out would widen a rollback.
func (t *term) addTo(filter *events.Filter, now time.Time) (err error) {
	selection := filter.Only
	if t.Negated {
		selection = filter.Except
	}
	switch list := nameTraits[t.Trait]; {
	case list != nil:
		*list(selection) = append(*list(selection), t.Value)
	case t.Trait == "near" || t.Trait == "box":
		err = t.addPlace(selection)
	case t.Trait == "since" && !t.Negated:
		err = t.setTime(&filter.Since, now)
	case t.Trait == "until" && !t.Negated:
		err = t.setTime(&filter.Until, now)
	default:
		return fmt.Errorf("there is no filter or setting %.80q; remove it, and use "+
			"player, shard, type, mesh, actor, class, area, near, box, since or until", t.setting())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.Trait, err)
	}
	return nil
}

func (t *term) setting() string {
	if t.Negated {
		return "not-" + t.Trait
	}
	return t.Trait
}

func (t *term) addPlace(selection *events.Selection) error {
	shape, err := t.place()
	if err == nil {
		t.Shape = &asJSON[*events.Shape]{shape}
		selection.Shapes = append(selection.Shapes, shape)
	}
	return err
}

// groupedDigits finds what is surely a thousands' comma, which would be read as one more coordinate.
var groupedDigits = regexp.MustCompile(`\d,0\d\d`)

func (t *term) place() (*events.Shape, error) {
	if groupedDigits.MatchString(t.Value) {
		return nil, fmt.Errorf("%.80q has a comma within a number; write 12000 for 12,000", t.Value)
	}
	if t.Trait == "box" {
		return typed.Box(t.Value)
	}
	if strings.Count(t.Value, ",") < 2 {
		return nil, fmt.Errorf("%.80q is not a place and a radius; give X,Y,RADIUS or X,Y,Z,RADIUS", t.Value)
	}
	last := strings.LastIndex(t.Value, ",")
	return typed.Near(t.Value[:last], t.Value[last+1:])
}

// shownSeq is how the page shows a seq: alone, or after a time.
var shownSeq = regexp.MustCompile(`(?:^|(?:^| · )seq )(\d{1,3}(?:,\d{3})*|\d+)(?: of [\d,]+| · .*)?$`)

func (t *term) setTime(end **timestamppb.Timestamp, now time.Time) error {
	if *end != nil {
		return errors.New("is given more than once; give one")
	}
	text := strings.TrimSpace(t.Value)
	at, err := typed.ParseTime(cmp.Or(shownSeq.ReplaceAllString(text, ""), text), now)
	if err == nil {
		*end = timestamppb.New(at.Time)
		t.Value = at.UTC().Format(time.RFC3339Nano)
	}
	return err
}
