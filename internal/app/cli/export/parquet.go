package export

import (
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/coppice/coppice/events"
)

// rowGroupRows bounds the memory of an export, since a group is held until it is whole.
const rowGroupRows = 1 << 17

// eventColumns has the types of an event's row. An optional text that is empty is null.
type eventColumns struct {
	World     string   `parquet:"world,dict"`
	Seq       int64    `parquet:"seq,delta"`
	Part      int32    `parquet:"part"`
	Epoch     int64    `parquet:"epoch,delta"`
	Time      int64    `parquet:"time,timestamp(microsecond)"`
	Type      string   `parquet:"type,dict"`
	Cause     string   `parquet:"cause,optional,dict"`
	Shard     string   `parquet:"shard,optional,dict"`
	Player    string   `parquet:"player,optional,dict"`
	Level     string   `parquet:"level,optional,dict"`
	Actor     string   `parquet:"actor,optional,dict"`
	Component string   `parquet:"component,optional,dict"`
	Mesh      string   `parquet:"mesh,optional,dict"`
	X         *float64 `parquet:"x"`
	Y         *float64 `parquet:"y"`
	Z         *float64 `parquet:"z"`
	Matched   *bool    `parquet:"matched"`
	PlayTime  *float64 `parquet:"play_time"`
	GameTime  *float64 `parquet:"game_time"`
	BatchID   string   `parquet:"batch_id,optional,dict"`
	Detail    string   `parquet:"detail,optional,plain"`
	User      string   `parquet:"user,optional,dict"`
}

func newEventColumns(r *events.Row) eventColumns {
	return eventColumns{
		r.World, int64(r.Seq), int32(r.Part), int64(r.Epoch), r.Time.AsTime().UnixMicro(), r.Type, r.Cause, r.Shard, r.Player,
		r.Level, r.Actor, r.Component, r.Mesh, r.X, r.Y, r.Z, r.Matched, r.PlayTime, r.GameTime, r.BatchId, r.Detail, r.User,
	}
}

type stateColumns struct {
	World      string   `parquet:"world,dict"`
	Seq        int64    `parquet:"seq,delta"`
	Time       int64    `parquet:"time,timestamp(microsecond)"`
	Map        string   `parquet:"map,dict"`
	Level      string   `parquet:"level,dict"`
	Kind       string   `parquet:"kind,dict"`
	Status     string   `parquet:"status,dict"`
	Actor      string   `parquet:"actor,dict"`
	Class      string   `parquet:"class,optional,dict"`
	Component  string   `parquet:"component,optional,dict"`
	Mesh       string   `parquet:"mesh,optional,dict"`
	X          *float64 `parquet:"x"`
	Y          *float64 `parquet:"y"`
	Z          *float64 `parquet:"z"`
	ChangedSeq int64    `parquet:"changed_seq"`
	Detail     string   `parquet:"detail,optional,plain"`
}

func newStateColumns(r *events.StateRow) stateColumns {
	return stateColumns{
		r.World, int64(r.Seq), r.Time.AsTime().UnixMicro(), r.Map, r.Level, r.Kind, r.Status,
		r.Actor, r.Class, r.Component, r.Mesh, r.X, r.Y, r.Z, int64(r.ChangedSeq), r.Detail,
	}
}

// parquetWriter writes each row R as the columns of a struct C.
type parquetWriter[R, C any] struct {
	*parquet.GenericWriter[C]
	columns func(R) C
	page    []C
}

func parquetOf[R, C any](columns func(R) C) Format[R] {
	return func(out io.Writer) Writer[R] {
		file := parquet.NewGenericWriter[C](out, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowGroupRows))
		return &parquetWriter[R, C]{GenericWriter: file, columns: columns}
	}
}

func (w *parquetWriter[R, C]) Write(page []R) error {
	w.page = w.page[:0]
	for _, row := range page {
		w.page = append(w.page, w.columns(row))
	}
	_, err := w.GenericWriter.Write(w.page)
	return err
}
