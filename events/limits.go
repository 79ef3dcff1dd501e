package events

// Limits that a writer must keep to.
const (
	// MaxBatchEvents bounds how long one batch holds the writer.
	MaxBatchEvents = 10_000
	// MaxBatchBytes leaves room for headers in a NATS message of 1 MiB.
	MaxBatchBytes = 768 << 10
	// MaxEventBytes, of protobuf, lets any logged event be read back as JSON in one message.
	MaxEventBytes = 128 << 10
	// MaxBatchFactBytes bounds the facts that a batch leads to, besides those of its largest event. All of them are in
	// memory until they are committed.
	MaxBatchFactBytes = 128 << 20
	// MaxDesignBytes, of protobuf, fits a component of the most instances that can be tracked.
	MaxDesignBytes = 1 << 30
	// MaxImportBytes bounds an exported world that is imported, in one transaction.
	MaxImportBytes = 1 << 30
	// MaxNameBytes fits an engine's longest object paths.
	MaxNameBytes = 512
	// MaxCoordinate, in centimetres, is where a float64 still resolves the least match tolerance.
	MaxCoordinate = 1e13
	// minLease and maxLease, in seconds, bound a shard's lease (H1).
	minLease = 1
	maxLease = 86_400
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
	// MaxPlayers bounds the players of whom one world has records (W4).
	MaxPlayers = 1 << 20
	// MaxPlayerBytes, of protobuf, bounds one player's values and game records together. A rollback logs twice that in one event.
	MaxPlayerBytes = 48 << 10
	// MaxPlayerGameRecords bounds one player's game records, since each that an event sets copies their list.
	MaxPlayerGameRecords = 256
	// MaxSlots bounds a world's slots, and its memory slots. All of them are in memory and in each snapshot.
	MaxSlots = 10_000
	// MaxSlotMendBytes, of protobuf, bounds what one slot keeps of its mends, since a load logs that in one event (V8).
	MaxSlotMendBytes = 64 << 10
	// MaxWorldMendBytes bounds that of all a world's slots together, which is in memory and in each snapshot.
	MaxWorldMendBytes = 1 << 20
	// MaxSaveBlocks bounds the blocks that stand at once, which one answer lists.
	MaxSaveBlocks = 128
	// MaxComponentEntries bounds one component's records (I13).
	MaxComponentEntries = 1 << 20
	// MaxWorldEntries bounds one world's records (I13).
	MaxWorldEntries = 1 << 23
)

// Limits of engine state.
const (
	// MaxMaterialComponents bounds the meshes and decals whose materials one actor keeps (E4).
	MaxMaterialComponents = 256
	// MaxMaterialSlots bounds the slots that one of those keeps.
	MaxMaterialSlots = 256
	// MaxSlotParameters bounds the parameters that one slot keeps.
	MaxSlotParameters = 1024
	// MaxPrimitiveData is how many values of custom primitive data an engine has.
	MaxPrimitiveData = 36
	// MaxMontages bounds the montages that one mesh keeps (E7).
	MaxMontages = 32
	// MaxPlayRate bounds a rate, either way, and a pitch: an engine's tick may never end at more (E5).
	MaxPlayRate = 1000
	// MaxCollections bounds the parameter collections that a map keeps (E11).
	MaxCollections = 64
	// MaxCollectionValues bounds the values that a load gives of one collection.
	MaxCollectionValues = 1024
	// MaxEngineBytes, of protobuf, bounds an actor's engine state. It is nearly all of
	// MaxEventBytes, which bounds the actor's whole record since a rollback logs that as one event.
	MaxEngineBytes = 120 << 10
	// MaxActorRecordBytes bounds an actor's game records together, keys included.
	MaxActorRecordBytes = 16 << 10
	// MaxWorldRecordBytes bounds the world's together, which every state carries.
	MaxWorldRecordBytes = MaxEventBytes
)

const (
	maxWorldNameBytes = 64
	// maxValueBytes keeps a record small enough to share a page of state.
	maxValueBytes = 1024
	// maxMendValues lets a mend's values, with those that they replace, fit one logged event.
	maxMendValues = 16
	// maxNesting stops a check from recursing without end.
	maxNesting = 64
	// maxHullPoints bounds the search for a hull's faces, which is quartic.
	maxHullPoints = 64
	maxAreaShapes = 64
	// maxCheckpointName is in characters (T2).
	maxCheckpointName = 128
	maxAutosaveSlots  = 100
	// maxTargetBytes lets an actor's targets, or a collection, go on one page of a design.
	maxTargetBytes = 256 << 10

	// The ranges of settings: S6, U1, G1, G11 and A7.
	maxMaxInstances    = 1 << 24
	minGameClockSpeed  = 0.001
	maxGameClockSpeed  = 1_000_000
	minMatchTolerance  = 0.01
	maxMatchTolerance  = 1000
	maxHeightTolerance = 1_000_000
	maxRegrowAfter     = 315_360_000
	maxExpiresAfter    = maxResetAfter
	maxRealTime        = 1e12
	minResetAfter      = 1
	maxResetAfter      = 3_153_600_000
)
