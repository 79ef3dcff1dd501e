package verbs

import (
	"cmp"
	"crypto/sha256"
	"errors"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/query/audit"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

func (c *call) restore(request *events.RestoreRequest) (*events.Restoration, error) {
	previews := request.Seq > 0
	stages := len(request.Piece) > 0
	applies := len(request.Pieces) > 0
	switch {
	case previews && !stages && !applies:
		return c.previewRestore(request)
	case stages && !previews && !applies:
		staged := &events.Restoration{Hash: design.HashOf(request.Piece).String()}
		return staged, c.order.Stage(store.Blob{Kind: store.PageBlob, Data: request.Piece})
	case applies && !previews && !stages:
		return c.applyRestore(request)
	default:
		return nil, events.Errorf(events.Invalid, "give one of a seq to preview, a piece, and the hashes of all pieces")
	}
}

// previewRestore needs only the world's head, so it also answers for one that can't be loaded.
func (c *call) previewRestore(request *events.RestoreRequest) (*events.Restoration, error) {
	backup, err := lineage.Parse(request.Lineage, request.Seq)
	if err != nil {
		return nil, events.Errorf(events.Invalid, "lineage: %.80q is not that of a backup; use `coppice restore`",
			request.Lineage)
	}
	head := c.store.Head(c.world)
	if head == nil {
		return new(events.Restoration), nil
	}
	// Where damage keeps the logs from being compared, their marks alone tell.
	shared, err := backup.In(head, c.store.TimeAt)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return nil, err
	}
	preview := &events.Restoration{Now: c.describe(head), Deleted: head.Deleted, Shared: shared.Seq}
	preview.Lost = head.Seq - shared.Seq
	if head.Deleted { // Its events are gone already.
		preview.Lost = 0
	} else if latest := lineage.Latest(head); shared.Seq == request.Seq && latest.GetSeq() == request.Seq+1 {
		preview.Earlier = latest
	}
	return preview, nil
}

func (c *call) applyRestore(request *events.RestoreRequest) (*events.Restoration, error) {
	id, err := ulid.ParseStrict(request.Id)
	if err != nil {
		return nil, events.Errorf(events.Invalid, "id: %.40q is not a ULID; give each restore a new one", request.Id)
	}
	// Either may be left out.
	operator := cmp.Or(request.Operator, "-")
	reason := cmp.Or(request.Reason, "-")
	if err := cmp.Or(events.CheckName("operator", operator), events.CheckName("reason", reason)); err != nil {
		return nil, err
	}
	if len(request.Pieces) > events.MaxImportBytes/events.MaxBatchBytes {
		return nil, events.Errorf(events.TooLarge, "a world of more than %d bytes can't be restored by itself; "+
			"restore its backup to a folder", events.MaxImportBytes)
	}
	pieces := new(stored.Pieces)
	digest := sha256.New()
	for _, text := range request.Pieces {
		hash := design.ParseHash(text).Bytes()
		if len(hash) == 0 {
			return nil, events.Errorf(events.Invalid, "pieces: %.80q is not the hash of a staged piece", text)
		}
		pieces.Hashes = append(pieces.Hashes, hash)
		digest.Write(hash)
	}
	action := &events.Action{Type: "restore", Operator: request.Operator, Reason: request.Reason, BatchId: id.String()}
	action.Detail = audit.Detail(&events.RestoreRequest{Source: request.Source, Until: request.Until})
	receipt, err := c.submit(c.ctx, "restore", &sequencer.Write{
		World:  c.world,
		Upkeep: &stored.Upkeep{Action: &stored.Upkeep_Restore{Restore: pieces}},
		ID:     id,
		Digest: digest.Sum(nil)[:digestBytes],
		User:   c.user,
		Action: action,
	})
	if err != nil {
		return nil, err
	}
	wake(c.trimmed)
	return &events.Restoration{Mark: &events.RestoreMark{Seq: receipt.Seq, Epoch: receipt.Epoch}}, nil
}
