package snapshot

import (
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// pageActors is part of the format, as pageRecords is.
const pageActors = 1024

func (wr writer) actors(name string, level *world.Level) (ids [][]byte, err error) {
	for from := 0; from < level.Actors.Len(); from += pageActors {
		id := partID(level.ActorsWritten, len(ids), "actors", name)
		err := wr.put(id, func() ([]byte, error) {
			page := new(stored.ActorPage)
			for _, actor := range level.Actors.Skip(from) {
				if page.Actors = append(page.Actors, &stored.Actor{Seq: actor.Seq, State: actor.State}); len(page.Actors) == pageActors {
					break
				}
			}
			return codec.Canonical(page)
		})
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (r *reader) actors(l *stored.Level) error {
	for _, id := range l.ActorPages {
		var page stored.ActorPage
		if err := r.read(id, &page); err != nil {
			return err
		}
		for _, actor := range page.Actors {
			record, err := world.NewActor(actor.Seq, actor.State, r.designs)
			if err != nil {
				return err
			}
			r.w.SetActor(l.Name, actor.State.Actor, record)
		}
	}
	return nil
}
