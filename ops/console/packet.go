package console

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
)

// point is a place seen from above, in centimetres.
type point [2]float64

func pointOf(place []float64) point { return point{place[0], place[1]} }

// layer is a named list of points.
type layer struct {
	name   string
	points []point
}

type layerHeading struct {
	Name   string `json:"name"`
	Count  int    `json:"count"`
	Origin point  `json:"origin"`
}

// packet carries many points cheaply. All is little-endian: the length of a JSON heading as a uint32, the
// heading padded to a multiple of 4 bytes, each layer's points as pairs of float32 that count from the
// layer's origin, and then the indexes as uint32. web/api.js reads it.
func packet[T any](about T, layers []layer, indexes []uint32) (reply, error) {
	headings, points := make([]layerHeading, len(layers)), 0
	for i, l := range layers {
		headings[i] = layerHeading{l.name, len(l.points), originOf(l.points)}
		points += len(l.points)
	}
	heading, err := json.Marshal(struct {
		About  T              `json:"about"`
		Layers []layerHeading `json:"layers"`
	}{about, headings})
	if err != nil {
		return reply{}, err
	}
	heading = append(heading, "   "[:-len(heading)&3]...)

	body := make([]byte, 0, 4+len(heading)+8*points+4*len(indexes))
	body = append(binary.LittleEndian.AppendUint32(body, uint32(len(heading))), heading...)
	for i, l := range layers {
		for _, p := range l.points {
			for axis, origin := range headings[i].Origin {
				body = binary.LittleEndian.AppendUint32(body, math.Float32bits(float32(p[axis]-origin)))
			}
		}
	}
	body, err = binary.Append(body, binary.LittleEndian, indexes)
	return reply{contentType: "application/octet-stream", body: body}, err
}

// originOf returns about the median, so that a stray point far away costs the others no precision.
func originOf(points []point) (origin point) {
	const samples = 255
	if len(points) == 0 {
		return origin
	}
	for axis := range origin {
		var sample []float64
		for i := 0; i < len(points); i += 1 + len(points)/samples {
			sample = append(sample, points[i][axis])
		}
		slices.Sort(sample)
		origin[axis] = sample[len(sample)/2]
	}
	return origin
}
