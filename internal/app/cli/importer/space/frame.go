// Package space brings a design from an engine's units and axes into Coppice's:
// centimetres, z up, left-handed, as in Unreal Engine.
package space

import (
	"cmp"
	"fmt"
	"math"
)

// Frame is the space that a file was written in. The zero Frame is Coppice's own.
type Frame struct {
	Unit Unit
	Axes Axes
}

// Unit is a unit of length; the zero Unit is the centimetre.
type Unit int

// Metre is the unit of glTF and Godot.
const Metre Unit = 1

var units = []struct {
	name string
	// A length is multiplied and divided, since a tenth has no exact float.
	times, over float64
}{{"cm", 1, 1}, {"m", 100, 1}, {"mm", 1, 10}, {"km", 100_000, 1}, {"in", 2.54, 1}, {"ft", 30.48, 1}}

// ParseUnit reads a unit's symbol.
func ParseUnit(symbol string) (Unit, error) {
	for i, unit := range units {
		if unit.name == symbol {
			return Unit(i), nil
		}
	}
	return 0, fmt.Errorf("%q is not a unit: use mm, cm, m, km, in or ft", symbol)
}

func (u Unit) String() string { return units[u].name }

// Centimetres converts a length.
func (u Unit) Centimetres(length float64) float64 { return length * units[u].times / units[u].over }

// Axes says which axis points up, and the handedness.
type Axes int

// The four conventions.
const (
	ZUpLeft  Axes = iota // Unreal Engine
	ZUpRight             // Blender, 3ds Max
	YUpLeft              // Unity
	YUpRight             // Godot, glTF, Maya, Houdini
)

// ParseAxes reads "y" or "z", and "left" or "right". Left out, the handedness is
// Unreal's with z up and glTF's with y up.
func ParseAxes(up, handed string) (Axes, error) {
	left, right, usual := ZUpLeft, ZUpRight, "left"
	switch up {
	case "z":
	case "y":
		left, right, usual = YUpLeft, YUpRight, "right"
	default:
		return 0, fmt.Errorf("%q is not an axis that points up: use y or z", up)
	}
	switch cmp.Or(handed, usual) {
	case "left":
		return left, nil
	case "right":
		return right, nil
	}
	return 0, fmt.Errorf("%q is not a handedness: use left or right", handed)
}

// Up is the index of the axis that points up.
func (a Axes) Up() int { return mappings[a].from[2] }

// mapping says which of a file's axes each of Coppice's is.
type mapping struct {
	from [3]int
	sign [3]float64
	// turn is -1 where the mapping mirrors, which reverses every rotation.
	turn float64
}

var mappings = [...]mapping{
	ZUpLeft:  {[3]int{0, 1, 2}, [3]float64{1, 1, 1}, 1},
	ZUpRight: {[3]int{0, 1, 2}, [3]float64{1, -1, 1}, -1},
	YUpLeft:  {[3]int{2, 0, 1}, [3]float64{1, 1, 1}, 1},
	YUpRight: {[3]int{0, 2, 1}, [3]float64{1, 1, 1}, -1},
}

// Rotator returns the quaternion of Unreal's angles in degrees: roll, then pitch, then yaw.
func Rotator(pitch, yaw, roll float64) []float32 {
	sp, cp := halfAngle(pitch)
	sy, cy := halfAngle(yaw)
	sr, cr := halfAngle(roll)
	// Converting each product keeps arm64 from fusing it, so that a file has one hash everywhere.
	return []float32{
		float32(float64(cr*sp*sy) - float64(sr*cp*cy)),
		float32(-float64(cr*sp*cy) - float64(sr*cp*sy)),
		float32(float64(cr*cp*sy) - float64(sr*sp*cy)),
		float32(float64(cr*cp*cy) + float64(sr*sp*sy)),
	}
}

// Yaw returns the quaternion, in a's own terms, of a turn about the axis that points up.
func (a Axes) Yaw(degrees float64) []float32 {
	sin, cos := halfAngle(degrees)
	rotation := []float32{0, 0, 0, float32(cos)}
	rotation[a.Up()] = float32(sin)
	return rotation
}

func halfAngle(degrees float64) (sin, cos float64) {
	sin, cos = math.Sincos(math.Mod(degrees, 360) * math.Pi / 360)
	if math.Abs(cos) < 1e-15 {
		cos = 0 // A half turn, but for the rounding of π.
	}
	return sin, cos
}
