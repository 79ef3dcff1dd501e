package typed

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/coppice/coppice/events"
)

// Coordinates reads numbers between commas. It also takes them as show prints them, in brackets.
func Coordinates(text string) ([]float64, error) {
	var list []float64
	for part := range strings.SplitSeq(strings.Trim(text, "[] "), ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || math.IsNaN(v) || math.Abs(v) > events.MaxCoordinate {
			return nil, fmt.Errorf("%q is not a number within ±%g", part, events.MaxCoordinate)
		}
		list = append(list, v)
	}
	return list, nil
}

// Radius reads a distance.
func Radius(text string) (float64, error) {
	list, err := Coordinates(text)
	if err != nil || len(list) != 1 || list[0] < 0 {
		return 0, fmt.Errorf("the radius %q is not a distance; give centimetres, such as 500", text)
	}
	return list[0], nil
}

// Near reads a sphere around X,Y,Z, or a column around X,Y.
func Near(place, distance string) (*events.Shape, error) {
	at, errAt := Coordinates(place)
	radius, err := Radius(distance)
	switch err = cmp.Or(errAt, err); {
	case err != nil:
		return nil, err
	case len(at) == 3:
		return &events.Shape{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: at, Radius: radius}}}, nil
	case len(at) == 2: // A capsule whose round ends lie beyond every place is a column.
		return &events.Shape{Kind: &events.Shape_Capsule{Capsule: &events.Capsule{Center: append(at, 0), Radius: radius, HalfHeight: 2 * events.MaxCoordinate}}}, nil
	default:
		return nil, fmt.Errorf("%q has %s; give X,Y,Z, or X,Y for any height", place, numbers(at))
	}
}

// Box reads two corners, with or without their heights.
func Box(text string) (*events.Shape, error) {
	corners, err := Coordinates(text)
	if err != nil {
		return nil, err
	}
	if len(corners) != 4 && len(corners) != 6 {
		return nil, fmt.Errorf("%q has %s; give two corners as X,Y,Z,X,Y,Z, or X,Y,X,Y for any height", text, numbers(corners))
	}
	box, axes := &events.Box{Center: make([]float64, 3), Extent: []float64{0, 0, events.MaxCoordinate}}, len(corners)/2
	for i := range axes {
		a, b := corners[i], corners[axes+i]
		// Measured from the rounded centre, so that both corners are inside.
		box.Center[i] = (a + b) / 2
		box.Extent[i] = max(math.Abs(a-box.Center[i]), math.Abs(b-box.Center[i]))
	}
	return &events.Shape{Kind: &events.Shape_Box{Box: box}}, nil
}

func numbers(list []float64) string {
	if len(list) == 1 {
		return "1 number"
	}
	return fmt.Sprint(len(list), " numbers")
}
