package sequencer

import (
	"github.com/coppice/coppice/internal/query/recent"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Readers are handed each turn's facts, so that they need not read them back from the log.
type Readers struct {
	Recent *recent.Log
	Index  *search.Index
}

// handover is a turn's [store.Observer]. Facts may live in their request's arena, so each reader takes what it needs
// of them as they are appended. That stays a draft until the commit has succeeded.
type handover struct {
	recent recent.Draft
	index  search.Draft
}

func (r *Readers) newHandover(world string) *handover {
	return &handover{recent: r.Recent.NewDraft(world), index: r.Index.NewDraft(world)}
}

func (h *handover) Appended(record *stored.Record, encoded []byte) {
	h.recent.Add(record, encoded)
	h.index.Add(record)
}

func (h *handover) Committed() {
	h.recent.Publish()
	h.index.Publish()
}
