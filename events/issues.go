package events

// Codes of issues. docs/issues.md gives each one's cause and remedy.
const (
	AlreadyRemoved      = "AlreadyRemoved"
	InstancesNotMatched = "InstancesNotMatched"
	MeshChanged         = "MeshChanged"
	CustomFloatsChanged = "CustomFloatsChanged"
	TooManyCustomFloats = "TooManyCustomFloats"
	TooManyValues       = "TooManyValues"
	NotFinite           = "NotFinite"
	NotTracked          = "NotTracked"
	TooManyInstances    = "TooManyInstances"
	TooManyChanges      = "TooManyChanges"
	InstancesLeftOut    = "InstancesLeftOut"
	IndexMapRebuilt     = "IndexMapRebuilt"
	ComponentExists     = "ComponentExists"
	ComponentNotFound   = "ComponentNotFound"
	BadMesh             = "BadMesh"
	BadRegrowTime       = "BadRegrowTime"

	ClockBehind  = "ClockBehind"
	ClockJump    = "ClockJump"
	ClockChanged = "ClockChanged"
	NoGameClock  = "NoGameClock"
	Unsettled    = "Unsettled"

	AreaNotFound    = "AreaNotFound"
	SpawnedShape    = "SpawnedShape"
	SpawnedVolume   = "SpawnedVolume"
	BadDuration     = "BadDuration"
	SpawnedTagQuery = "SpawnedTagQuery"

	NotInLevel    = "NotInLevel"
	NotAuthority  = "NotAuthority"
	ShardNotFound = "ShardNotFound"

	TooManyActors    = "TooManyActors"
	ActorNotFound    = "ActorNotFound"
	ActorExists      = "ActorExists"
	ActorsNotMatched = "ActorsNotMatched"
	OwnAncestor      = "OwnAncestor"
	NothingRecorded  = "NothingRecorded"

	SlotNotFound        = "SlotNotFound"
	TooManySlots        = "TooManySlots"
	SaveBlocked         = "SaveBlocked"
	BlockNotFound       = "BlockNotFound"
	TooManyBlocks       = "TooManyBlocks"
	AutosaveTooSoon     = "AutosaveTooSoon"
	AutosaveStopped     = "AutosaveStopped"
	AutosaveExcludedMap = "AutosaveExcludedMap"

	TriggerNotFound      = "TriggerNotFound"
	ShapeNotFound        = "ShapeNotFound"
	LocalPlayersOnServer = "LocalPlayersOnServer"
	RemotePlayer         = "RemotePlayer"

	ChangedSincePreview = "ChangedSincePreview"

	HandlerTargetMissing       = "HandlerTargetMissing"
	HandlerValueSkipped        = "HandlerValueSkipped"
	HandlerEntriesDropped      = "HandlerEntriesDropped"
	TooMany                    = "TooMany"
	NotSeekable                = "NotSeekable"
	TimingNotOffered           = "TimingNotOffered"
	GlobalNotAllowed           = "GlobalNotAllowed"
	GameRecordTooLarge         = "GameRecordTooLarge"
	BadCollectionEntry         = "BadCollectionEntry"
	TooManyCollections         = "TooManyCollections"
	CollectionParameterMissing = "CollectionParameterMissing"

	// Only `coppice check` reports these.
	NeverTriggers          = "NeverTriggers"
	LevelsNotRemembered    = "LevelsNotRemembered"
	ActorsNotSaved         = "ActorsNotSaved"
	AreaReachesOtherLevels = "AreaReachesOtherLevels"
	HandlerFindsNothing    = "HandlerFindsNothing"
)
