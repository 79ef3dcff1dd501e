//go:build browser

package console_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// tab is a page in a headless Chromium of its own. An exception or a breach of the content policy fails the test.
type tab struct {
	t   testing.TB
	ctx context.Context
}

func open(t testing.TB, url string) tab {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("COPPICE_CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v; install Chromium, or name it in COPPICE_CHROMIUM", err)
	}
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Env("TZ=Europe/Berlin"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b := tab{t, ctx}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		listening.Wait()
	})
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// The browser also logs each refusal that the page goes on to show.
			if message.IsException() || message.Type == "error" && message.Source != "network" {
				t.Errorf("in the page: %s", message)
			}
		}
	})
	b.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(url))
	return b
}

func run[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, servicetest.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func evaluate[T any](b tab, format string, args ...any) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

// until waits for a JavaScript condition, and shows the page's text if it gives up.
func (b tab) until(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	if !evaluate[bool](b, `(async () => {
		for (const end = Date.now() + %d; Date.now() < end; await new Promise((resolve) => setTimeout(resolve, 20))) if (%s) return true;
		return false;
	})()`, servicetest.Patience.Milliseconds()/2, condition) {
		b.t.Fatalf("gave up waiting for %s in:\n%s", condition, evaluate[string](b, "document.body.innerText"))
	}
}

// shows waits until an element holds all the texts.
func (b tab) shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(`[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.textContent.includes(%q))`, selector, text)
	}
}

// counts waits until the legend gives a layer so many.
func (b tab) counts(layer string, want int) {
	b.t.Helper()
	b.until(`document.querySelector('#legend-%s .count')?.textContent.replaceAll(',', '') === '%d'`, layer, want)
}

// press uses the keyboard on the first button within an element that has a label.
func (b tab) press(within, label string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%q)].some((e) => e.textContent.startsWith(%q) && (e.focus(), e === document.activeElement))`, within+" button", label)
	b.keys("\r")
}

func (b tab) keys(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// write replaces a field's text by typing.
func (b tab) write(selector, text string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%q)].some((e) => (e.focus(), e.select(), e === document.activeElement))`, selector)
	b.keys(text)
}

func (b tab) choose(selector, value string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%q)].some((e) => (e.value = %q, e.value === %[2]q && e.dispatchEvent(new Event('change'))))`, selector, value)
}

// pixel returns where in the window the map shows a place, counted from the valley's middle.
func (b tab) pixel(x, y float64) (left, top float64) {
	b.t.Helper()
	at := evaluate[[2]float64](b, `import('/console/camera.js').then(({camera}) => {
		const [x, y] = camera.toScreen([%f, %f]), {left, top} = document.getElementById('map').getBoundingClientRect();
		return [x + left, y + top];
	})`, east+x, south+y)
	return at[0], at[1]
}

// draws waits until the map's pixel at a place is close to one of the stylesheet's colours.
func (b tab) draws(x, y float64, variable string) {
	b.t.Helper()
	b.until(`await (async () => {
		const [{camera}, {channels}] = await Promise.all([import('/console/camera.js'), import('/console/theme.js')]);
		const {data} = document.getElementById('map').getContext('2d').getImageData(...camera.toScreen([%f, %f]).map(Math.floor), 1, 1);
		return channels(%q).every((value, i) => Math.abs(value - data[i]) < 20);
	})()`, east+x, south+y, variable)
}

// reopen pastes the page's link into an empty tab.
func (b tab) reopen() {
	b.t.Helper()
	b.until(`location.href === (await import('/console/view.js')).link()`)
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(run(b, chromedp.Location())))
}
