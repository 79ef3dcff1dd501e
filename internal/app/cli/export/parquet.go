package export

import (
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/coppice/coppice/events"
)

// rowGroupRows bounds the memory of an export, since a group is held until it is whole.
const rowGroupRows = 1 << 17

// parquetRow has the columns' types. An optional text that is empty is null.
type parquetRow struct {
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

type parquetWriter struct {
	*parquet.GenericWriter[parquetRow]
	page []parquetRow
}

func newParquet(out io.Writer) Writer {
	return &parquetWriter{GenericWriter: parquet.NewGenericWriter[parquetRow](out, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowGroupRows))}
}

func (w *parquetWriter) Write(page []*events.Row) error {
	w.page = w.page[:0]
	for _, r := range page {
		w.page = append(w.page, parquetRow{
			r.World, int64(r.Seq), int32(r.Part), int64(r.Epoch), r.Time.AsTime().UnixMicro(), r.Type, r.Cause, r.Shard, r.Player, r.Level,
			r.Actor, r.Component, r.Mesh, r.X, r.Y, r.Z, r.Matched, r.PlayTime, r.GameTime, r.BatchId, r.Detail, r.User,
		})
	}
	_, err := w.GenericWriter.Write(w.page)
	return err
}
