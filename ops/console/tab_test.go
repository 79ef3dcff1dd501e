//go:build browser

package console_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// browser is what the tests need of one.
type browser interface {
	navigate(url string)
	// evaluate awaits a script's promise, if it gives one.
	evaluate(script string) (json.RawMessage, error)
	// keys types a text, in which \r is Enter.
	keys(text string)
	click(x, y float64)
	drag(x, y, toX, toY float64)
}

// tab is the console's page in a browser.
type tab struct {
	browser
	t testing.TB
}

func open(t testing.TB, url string) tab {
	t.Helper()
	b := tab{startChromium(t), t}
	b.navigate(url)
	return b
}

func (b tab) chromium() chromium { return b.browser.(chromium) }

func evaluate[T any](b tab, format string, args ...any) (value T) {
	b.t.Helper()
	result, err := b.evaluate(fmt.Sprintf(format, args...))
	must(b.t, err)
	must(b.t, json.Unmarshal(result, &value))
	return value
}

// until waits for a JavaScript condition, and shows the page's text if it gives up.
func (b tab) until(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	script := fmt.Sprintf(`(async () => {
		for (const end = Date.now() + %d; Date.now() < end; await new Promise((resolve) => setTimeout(resolve, 20))) if (%s) return true;
		return false;
	})()`, servicetest.Patience.Milliseconds()/2, condition)
	holds, err := b.evaluate(script)
	if err != nil { // The page may have loaded itself again meanwhile.
		holds, err = b.evaluate(script)
	}
	must(b.t, err)
	if string(holds) != "true" {
		b.t.Fatalf("gave up waiting for %s in:\n%.3000s", condition, evaluate[string](b, "location.hash + document.body.innerText"))
	}
}

func (b tab) linkHas(setting string) {
	b.t.Helper()
	b.until(`location.hash.includes(%q)`, setting)
}

// fieldIs waits until an inspector's tree shows a row, given as its cells between bars.
func (b tab) fieldIs(within, row string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && [...e.children].map((cell) => cell.textContent).join('|') === %q)`,
		within+" .field", row)
}

// tick presses Space on the first element that a selector finds.
func (b tab) tick(selector string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(%q)].some((e) => (e.focus(), e === document.activeElement))`, selector)
	b.keys(" ")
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
	return b.pixelAt(east+x, south+y)
}

func (b tab) pixelAt(x, y float64) (left, top float64) {
	b.t.Helper()
	b.linkHas("camera=")
	at := evaluate[[2]float64](b, `import('/console/camera.js').then(({camera}) => {
		const [x, y] = camera.toScreen([%f, %f]), {left, top} = document.getElementById('map').getBoundingClientRect();
		return [x + left, y + top];
	})`, x, y)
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
	link := evaluate[string](b, "location.href")
	b.navigate("about:blank")
	b.navigate(link)
}
