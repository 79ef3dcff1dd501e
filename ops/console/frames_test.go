//go:build browser

package console_test

import (
	"flag"
	"slices"
	"testing"
)

var (
	instances = flag.Int("instances", 1_000_000, "how many instances the benchmark's map has")
	cells     = flag.Int("cells", 64, "how many cells lie along each of its edges")
)

// BenchmarkFrames pans and zooms over a large map, of which one instance in a hundred is removed, and reports
// the time from one frame to the next. A display of 60 Hz allows no less than 16.7 ms.
func BenchmarkFrames(b *testing.B) {
	i := newIsland(b, start(b), *cells, *instances)
	felled := len(i.trees) / 100
	for trees := range slices.Chunk(i.trees[:felled], 1000) {
		i.fell("woodcutter", trees...)
	}
	page := open(b, i.HTTPURL())
	page.counts("cells", *cells**cells)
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
