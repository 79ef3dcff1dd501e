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

	AreaNotFound  = "AreaNotFound"
	SpawnedShape  = "SpawnedShape"
	SpawnedVolume = "SpawnedVolume"
	BadDuration   = "BadDuration"

	NotInLevel   = "NotInLevel"
	SlotNotFound = "SlotNotFound"
)
