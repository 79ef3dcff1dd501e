package events

// Limits that a writer must keep to.
const (
	// MaxBatchEvents bounds how long one batch holds the writer.
	MaxBatchEvents = 10_000
	// MaxBatchBytes leaves room for headers in a NATS message of 1 MiB.
	MaxBatchBytes = 768 << 10
	// MaxEventBytes, of protobuf, lets any logged event be read back as JSON in one message.
	MaxEventBytes = 128 << 10
	// MaxDesignBytes, of protobuf, fits a component of the most instances that can be tracked.
	MaxDesignBytes = 1 << 30
	// MaxNameBytes fits an engine's longest object paths.
	MaxNameBytes = 512
	// MaxCoordinate, in centimetres, is where a float64 still resolves the least match tolerance.
	MaxCoordinate = 1e13
)

// Limits of what a world keeps.
const (
	// MaxCustomValues is how many custom values an instance keeps (I12).
	MaxCustomValues = 256
	// MaxInstanceValues is how many named values an instance keeps (I7).
	MaxInstanceValues = 16
	// MaxActorValues is how many named values an actor keeps (C1).
	MaxActorValues = 256
	// MaxActors bounds the actors of which one world has records.
	MaxActors = 1 << 21
	// MaxSlots bounds a world's slots, and its memory slots. All of them are in memory and in each snapshot.
	MaxSlots = 10_000
	// MaxSaveBlocks bounds the blocks that stand at once, which one answer lists.
	MaxSaveBlocks = 128
	// MaxComponentEntries bounds one component's records (I13).
	MaxComponentEntries = 1 << 20
	// MaxWorldEntries bounds one world's records (I13).
	MaxWorldEntries = 1 << 23
)

const (
	maxWorldNameBytes = 64
	// maxValueBytes keeps a record small enough to share a page of state.
	maxValueBytes = 1024
	// maxNesting stops a check from recursing without end.
	maxNesting = 64
	// maxHullPoints bounds the search for a hull's faces, which is quartic.
	maxHullPoints = 64
	maxAreaShapes = 64
	// maxCheckpointName is in characters (T2).
	maxCheckpointName = 128
	maxAutosaveSlots  = 100

	// The ranges of settings: S6, U1, G1 and A7.
	maxMaxInstances   = 1 << 24
	minMatchTolerance = 0.01
	maxMatchTolerance = 1000
	maxRegrowAfter    = 315_360_000
	minResetAfter     = 1
	maxResetAfter     = 3_153_600_000
)
