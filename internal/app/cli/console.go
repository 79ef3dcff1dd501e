package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/wire/codec"
)

// console is the only way out for the commands' text, and lets nothing through
// that could drive a terminal. Errors in writing results show at flush.
type console struct {
	results *bufio.Writer
	remarks io.Writer
	bar     *progressbar.ProgressBar
	// world, if set, is named on every line and in every JSON object. See [console.of].
	world string
	// writing keeps whole the lines of the worlds that are followed at once.
	writing *sync.Mutex
}

func newConsole(stdout, stderr io.Writer) *console {
	return &console{results: bufio.NewWriter(stdout), remarks: stderr, writing: new(sync.Mutex)}
}

// of returns a console for what concerns one of several worlds. It may be used beside those of the others.
func (c *console) of(world string) *console {
	return &console{results: c.results, remarks: c.remarks, world: world, writing: c.writing}
}

func (c *console) writeLine(to io.Writer, line string) {
	if c.world != "" {
		line = c.world + ": " + line
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	fmt.Fprintln(to, program.Printable(line))
}

func (c *console) flush() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.results.Flush()
}

// printf prints a line of the result.
func (c *console) printf(format string, args ...any) {
	c.writeLine(c.results, fmt.Sprintf(format, args...))
}

// remarkf prints a line on standard error.
func (c *console) remarkf(format string, args ...any) {
	if c.bar != nil {
		_ = c.bar.Clear() // Progress is not worth failing for.
	}
	c.writeLine(c.remarks, fmt.Sprintf(format, args...))
}

func (c *console) warnf(format string, args ...any) { c.remarkf("warning: "+format, args...) }

func (c *console) printTable(rows [][]string) {
	table := tabwriter.NewWriter(c.results, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = program.Printable(cell)
		}
		if c.world != "" {
			row[0] = c.world + ": " + row[0]
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // It shows again at flush.
}

// printMessage prints the schema's JSON on one line.
func (c *console) printMessage(m codec.Message) error {
	text, err := codec.JSON.Marshal(m)
	if err != nil {
		return err
	}
	return c.printJSONText(text)
}

// printSummary prints, as JSON, what the schema has no message for.
func (c *console) printSummary(summary any) error {
	text, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	return c.printJSONText(text)
}

// unescaped are the controls that JSON lets a string hold as they are.
var unescaped = regexp.MustCompile(`[\x7f-\x9f\x{061c}\x{200e}\x{200f}\x{2028}-\x{202e}\x{2066}-\x{2069}]`)

func (c *console) printJSONText(text []byte) error {
	for _, b := range text {
		if b > '~' {
			text = unescaped.ReplaceAllFunc(text, func(control []byte) []byte {
				r, _ := utf8.DecodeRune(control)
				return fmt.Appendf(nil, `\u%04x`, r)
			})
			break
		}
	}
	if c.world != "" {
		members := slices.Clone(text[1:])
		text = fmt.Appendf(text[:1], `"world":%q`, c.world)
		if len(members) > len("}") {
			text = append(text, ',')
		}
		text = append(text, members...)
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.results.Write(append(text, '\n'))
	return err
}

// progress shows a bar until done is called, if standard error is a terminal.
// advance is safe for concurrent use. A negative total is unknown.
func (c *console) progress(doing string, total int64) (advance func(int), done func()) {
	terminal, ok := c.remarks.(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) || total == 0 {
		return func(int) {}, func() {}
	}
	bar := progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(terminal),
		progressbar.OptionSetDescription(doing),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	)
	c.bar = bar
	return func(n int) { _ = bar.Add(n) }, func() { _, c.bar = bar.Clear(), nil }
}
