//go:build browser

package console_test

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// chromium is a headless one of its own. An exception or a breach of the content policy fails the test.
type chromium struct {
	t   testing.TB
	ctx context.Context
}

func lookFor(t testing.TB, variable, program string) string {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv(variable), program))
	if err != nil {
		t.Fatalf("%v; install it, or name it in %s", err, variable)
	}
	return path
}

func startChromium(t testing.TB) browser {
	t.Helper()
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(lookFor(t, "COPPICE_CHROMIUM", "chromium")), chromedp.DisableGPU, chromedp.Env("TZ=Europe/Berlin"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})...)
	ctx, closeTab := chromedp.NewContext(allocator)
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
	c := chromium{t, ctx}
	c.do(chromedp.EmulateViewport(1440, 900))
	return c
}

func try[T any](c chromium, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(c.ctx, servicetest.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (c chromium) do(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	_, err := try(c, chromedp.Steps(steps...))
	must(c.t, err)
}

func (c chromium) navigate(url string)         { c.do(chromedp.Navigate(url)) }
func (c chromium) keys(text string)            { c.do(chromedp.KeyEvent(text)) }
func (c chromium) click(x, y float64)          { c.do(chromedp.MouseClickXY(x, y)) }
func (c chromium) drag(x, y, toX, toY float64) { c.do(chromedp.DragAndDropXY(x, y, toX, toY, 3)) }

func (c chromium) evaluate(script string) (json.RawMessage, error) {
	return try(c, chromedp.Evaluate[json.RawMessage](script, chromedp.EvalAwaitPromise))
}

func (c chromium) screenshot(path string) {
	picture, err := try(c, chromedp.CaptureScreenshot())
	must(c.t, err)
	must(c.t, os.WriteFile(path, picture, 0o644))
}
