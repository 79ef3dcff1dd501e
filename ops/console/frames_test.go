//go:build browser

package console_test

import (
	"flag"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

var instances = flag.Int("instances", 1_000_000, "how many instances the benchmark's level has")

// BenchmarkFrames pans and zooms over a large level, of which one instance in a hundred is removed, and reports
// the time from one frame to the next. A display of 60 Hz allows no less than 16.7 ms.
func BenchmarkFrames(b *testing.B) {
	s := start(b)
	design, keys := servicetest.Forest(1, 20, *instances)
	servicetest.Push(b, s.Client, "large", design)
	for stems := range slices.Chunk(keys[:len(keys)/100], 1000) {
		var batch []*events.Event
		for _, key := range stems {
			batch = append(batch, servicetest.Fell(key))
		}
		s.Write("large", batch...)
	}
	page := open(b, s.HTTPURL())
	page.counts("design", len(keys)-len(keys)/100)
	opening := evaluate[float64](page, "performance.now()")

	var frames []float64
	for b.Loop() {
		// Sixty frames each: pan over the whole level, zoom in 64 times, pan there, and zoom out.
		frames = append(frames, evaluate[[]float64](page, `(async () => {
			const {pan, zoom} = await import('/console/camera.js'), frames = [];
			await new Promise(requestAnimationFrame);
			for (let n = 0, last = performance.now(); n < 240; n++) {
				const part = Math.floor(n / 60), angle = n * Math.PI / 30;
				if (part %% 2) zoom(64 ** ((part === 1 ? 1 : -1) / 60));
				else pan(6 * Math.cos(angle), 6 * Math.sin(angle));
				await new Promise(requestAnimationFrame);
				frames.push(-last + (last = performance.now()));
			}
			return frames;
		})()`)...)
	}
	slices.Sort(frames)
	b.ReportMetric(frames[len(frames)/2], "median-ms/frame")
	b.ReportMetric(frames[len(frames)*95/100], "p95-ms/frame")
	b.ReportMetric(frames[len(frames)-1], "worst-ms/frame")
	b.ReportMetric(opening/1000, "s-to-open")
}
