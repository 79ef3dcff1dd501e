package world

// About what things take in memory, with their share of the maps that hold them.
const (
	recordBytes = 110
	detailBytes = 180
	// entryBytes is for anything else that a map holds: a table, a level, a slot, an area.
	entryBytes = 500
	// decodedFactor is how many times its encoding a message takes.
	decodedFactor = 5
)

// Footprint estimates the bytes of memory that a world takes if it shares nothing but its designs. It looks at every record.
func (w *World) Footprint() int64 {
	entries := w.Levels.Len() + w.Slots.Len() + w.MemorySlots.Len() + w.Shards.Len() + w.Present.Len() + w.Inside.Len()
	bytes := int64(entryBytes*(1+entries) + SizeOfGameRecords(w.GameRecords))
	bytes += w.playersFootprint() + int64(decodedFactor*w.MendBytes())
	for _, level := range w.Levels.All() {
		bytes += level.footprint()
	}
	return bytes
}

// RoughFootprint is [World.Footprint] from the world's counts alone, for the writer, who can't stop to look at records.
func (w *World) RoughFootprint() int64 {
	entries := 1 + w.Levels.Len() + w.Slots.Len() + w.MemorySlots.Len() + w.Counts.Actors
	details := w.Counts.Changed + w.Counts.Added
	return entryBytes*int64(entries) + recordBytes*int64(w.Counts.Entries) + detailBytes*int64(details) +
		w.playersFootprint()
}

func (w *World) playersFootprint() int64 { return int64(recordBytes*w.Players.Len() + w.PlayerBytes) }

func (l *Level) footprint() int64 {
	encoded := 0
	for _, actor := range l.Actors.All() {
		encoded += actor.State.SizeVT()
	}
	for _, area := range l.Areas.All() {
		encoded += area.Placed.SizeVT()
	}
	for _, trigger := range l.Triggers.All() {
		encoded += trigger.Placed.SizeVT()
	}
	entries := l.Tables.Len() + l.Actors.Len() + l.Areas.Len() + l.Lingering.Len() + l.Triggers.Len() + l.Collections.Len()
	bytes := int64(entryBytes*entries + decodedFactor*encoded)
	for _, table := range l.Tables.All() {
		for _, list := range Lists {
			for _, record := range table.Records(list).All() {
				bytes += recordBytes + record.Detail.footprint()
			}
		}
	}
	return bytes
}

func (d *Detail) footprint() int64 {
	if d == nil {
		return 0
	}
	bytes := detailBytes + 4*len(d.Custom)
	if d.UID != "" {
		bytes += recordBytes + len(d.UID)
	}
	for name, value := range d.Values {
		bytes += detailBytes + len(name) + len(value.GetStringValue())
	}
	return int64(bytes)
}
