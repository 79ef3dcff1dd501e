package space_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

func TestAPoseGivesItsTransformBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var pose space.Pose
		for _, numbers := range [][]float64{pose.At[:], pose.Rotation[:], pose.Scale[:]} {
			for i := range numbers {
				numbers[i] = random.NormFloat64()
			}
		}
		// Half turns and flattened axes are where splitting a matrix goes wrong.
		switch random.IntN(4) {
		case 0:
			pose.Rotation[3] = 0
		case 1:
			pose.Scale[random.IntN(3)] = 0
		}
		want := pose.Transform()
		split, loss := want.Pose()
		got := split.Transform()
		for i := range 12 {
			if loss != space.NoLoss || !(math.Abs(got[i/4][i%4]-want[i/4][i%4]) < 1e-9) {
				t.Fatalf("%v came back as %v, with loss %d", pose, split, loss)
			}
		}
	}
}

func TestAMirrorStaysOnItsAxis(t *testing.T) {
	for axis := range 3 {
		want := space.Rest
		want.Scale[axis] = -2
		if got, _ := want.Transform().Pose(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
