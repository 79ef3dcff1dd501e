package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"
)

// driver is a running driver. It serves one shard at a time.
type driver struct {
	process *exec.Cmd
	stdin   io.WriteCloser
	stdout  *bufio.Reader
	stderr  *transcript
	// speaks has its transports.
	speaks []string
}

// transcript keeps the first megabyte of what a process writes.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text.Len() < 1<<20 {
		t.text.Write(data)
	}
	return len(data), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// cut returns the text so far, and forgets it.
func (t *transcript) cut() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.text.Reset()
	return t.text.String()
}

var sanitizerReport = regexp.MustCompile(`Sanitizer|runtime error:|DATA RACE`)

func startDriver(ctx context.Context, command string, patience time.Duration) (*driver, error) {
	d := &driver{process: exec.CommandContext(ctx, "sh", "-c", "exec "+command), stderr: new(transcript)}
	d.process.Stderr = d.stderr
	d.process.WaitDelay = time.Second
	stdin, err := d.process.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := d.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := d.process.Start(); err != nil {
		return nil, err
	}
	d.stdin = stdin
	d.stdout = bufio.NewReader(stdout)
	notes, err := d.ask("hello", patience)
	if err != nil || len(notes) != 1 || !strings.HasPrefix(notes[0], "speaks ") {
		d.kill()
		return nil, errors.Join(fmt.Errorf("%s answers hello with %q", command, notes), err, d.lastWords())
	}
	d.speaks = strings.Fields(notes[0])[1:]
	return d, nil
}

// ask gives the driver a command, and returns the notes of its answer.
func (d *driver) ask(command string, patience time.Duration) ([]string, error) {
	hung := time.AfterFunc(patience, func() { _ = d.process.Process.Kill() }) // It may have ended already.
	notes, err := d.exchange(command)
	inTime := hung.Stop()
	if err == nil {
		return notes, nil
	}
	name, _, _ := strings.Cut(command, " ")
	if !inTime {
		return nil, fmt.Errorf("the driver has hung in %s", name)
	}
	return nil, fmt.Errorf("the driver has ended in %s", name)
}

func (d *driver) exchange(command string) (notes []string, err error) {
	if _, err := io.WriteString(d.stdin, command+"\n"); err != nil {
		return nil, err
	}
	for {
		line, err := d.stdout.ReadString('\n')
		if err != nil {
			return nil, err
		}
		line = strings.TrimRight(line, "\r\n")
		if line == "ok" {
			return notes, nil
		}
		notes = append(notes, line)
	}
}

func (d *driver) kill() {
	_ = d.process.Process.Kill() // It may have ended already.
	_ = d.process.Wait()         // It was killed.
}

// end lets the driver exit, which is when a sanitizer looks for leaks.
func (d *driver) end(patience time.Duration) error {
	defer time.AfterFunc(patience, func() { _ = d.process.Process.Kill() }).Stop() // It may have ended already.
	_ = d.stdin.Close()                                                            // Wait says if it has died.
	if err := errors.Join(d.process.Wait(), d.checkSanitizers()); err != nil {
		return errors.Join(fmt.Errorf("at the end of its input: %w", err), d.lastWords())
	}
	return nil
}

func (d *driver) checkSanitizers() error {
	if sanitizerReport.MatchString(d.stderr.String()) {
		return errors.New("a sanitizer has reported a fault")
	}
	return nil
}

// lastWords returns the driver's stderr as an error, or nil if it is empty.
func (d *driver) lastWords() error {
	text := strings.TrimSpace(d.stderr.String())
	if text == "" {
		return nil
	}
	return fmt.Errorf("the driver's stderr:\n%s", text)
}

// pool keeps a variant's drivers from one scenario to the next, since a runtime takes longer to start than most
// scenarios take to play.
type pool struct {
	variant variant
	command string
	// turn differs by one between a language's variants, so that they pick transports the other way round.
	turn int

	mu   sync.Mutex
	idle []*driver
}

func (p *pool) take(ctx context.Context, patience time.Duration) (*driver, error) {
	d := p.takeIdle()
	if d == nil {
		return startDriver(ctx, p.command, patience)
	}
	if earlier := d.stderr.cut(); sanitizerReport.MatchString(earlier) {
		d.kill()
		return nil, fmt.Errorf("a sanitizer has reported a fault after an earlier scenario:\n%s%s", earlier, d.stderr)
	}
	return d, nil
}

func (p *pool) takeIdle() *driver {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	d := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return d
}

func (p *pool) giveBack(d *driver) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, d)
}

func (p *pool) close(patience time.Duration) error {
	var failures []error
	for d := p.takeIdle(); d != nil; d = p.takeIdle() {
		failures = append(failures, d.end(patience))
	}
	return errors.Join(failures...)
}
