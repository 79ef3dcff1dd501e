package console

import (
	"net/http"
	"time"

	"github.com/coppice/coppice/events"
)

// stay sums up what a player did in one level, by the name that it was logged under.
type stay struct {
	Level  string    `json:"level"`
	Events int       `json:"events"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
	// At is the place of the latest event that had one.
	At []float64 `json:"at,omitempty"`
}

type stayList struct {
	// Stays are the latest first. Cut is set if older events were left out.
	Stays []*stay `json:"stays"`
	Cut   bool    `json:"cut"`
}

// whereabouts answers with where a player has been active.
func (c *console) whereabouts(r *http.Request) (reply, error) {
	filter := &events.Filter{Only: &events.Selection{Players: []string{r.URL.Query().Get("player")}}}
	list := stayList{Stays: []*stay{}}
	byLevel := map[string]*stay{}
	cut, err := c.scan(r, filter, func(event *events.Event) bool {
		s := byLevel[event.Level]
		if s == nil {
			s = &stay{Level: event.Level, Last: event.Time.AsTime()}
			byLevel[event.Level] = s
			list.Stays = append(list.Stays, s)
		}
		s.Events++
		s.First = event.Time.AsTime()
		if places := placesOf(event); s.At == nil && len(places) > 0 {
			s.At = places[0]
		}
		return true
	})
	if err != nil {
		return reply{}, err
	}
	list.Cut = cut
	return jsonReply(list)
}
