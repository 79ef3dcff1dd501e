// The runner plays the conformance scenarios through a client's drivers. bus/conformance/run builds and starts it,
// and bus/conformance/README.md explains both the scenarios and the drivers.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const mixed = "mixed"

// variant is one build of one client's driver.
type variant struct {
	language, name string
	// script builds the driver, and prints its command line. It is relative to the checkout.
	script string
}

func (v variant) String() string { return strings.TrimSuffix(v.language+"/"+v.name, "/") }

var variants = []variant{
	{language: "go"},
	{"cpp", "address", "bus/cpp/conformance/build"},
	{"cpp", "thread", "bus/cpp/conformance/build"},
	{"csharp", "dotnet", "bus/csharp/build-driver"},
	{"csharp", "mono", "bus/csharp/build-driver"},
}

// request is what the command line asks for.
type request struct {
	settings
	root      string
	language  string
	variants  string
	scenarios string
	driver    string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	passed, err := parseRequest(os.Args[1:]).carryOut(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
	}
	if !passed {
		os.Exit(1)
	}
}

func parseRequest(args []string) request {
	r := request{root: "."}
	flags := flag.NewFlagSet("run", flag.ExitOnError)
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: bus/conformance/run go|cpp|csharp|mixed [flags]")
		flags.PrintDefaults()
	}
	flags.StringVar(&r.variants, "variant", "", "use only these `builds` of the drivers, such as go,thread,mono")
	flags.StringVar(&r.scenarios, "scenario", "", "play only the scenarios whose names match this `expression`")
	flags.StringVar(&r.driver, "driver", "", "start the driver with this `command`, and build none")
	flags.StringVar(&r.transport, "transport", "", "use only this `one` of nats and http, where a driver speaks both")
	flags.Uint64Var(&r.seed, "seed", 1, "the seed of random play")
	flags.IntVar(&r.count, "count", 1, "play each scenario so many times, with one seed after another")
	flags.IntVar(&r.parallel, "parallel", 4, "how many scenarios to play at once")
	flags.DurationVar(&r.patience, "patience", 30*time.Second, "how long one step may take")
	flags.BoolVar(&r.verbose, "v", false, "name what passes too, and show the drivers' last lines in what fails")
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		r.language = args[0]
		args = args[1:]
	}
	_ = flags.Parse(args) // It exits on an error.
	if r.language == "" || flags.NArg() > 0 || r.count < 1 || r.parallel < 1 {
		flags.Usage()
		os.Exit(2)
	}
	r.programs = filepath.Dir(os.Args[0])
	return r
}

// carryOut reports whether something was played, and all of it passed.
func (r request) carryOut(ctx context.Context, out io.Writer) (bool, error) {
	scripts, err := r.pickScripts()
	if err != nil {
		return false, err
	}
	pools, err := r.buildDrivers(ctx)
	if err != nil {
		return false, err
	}
	s := &suite{settings: r.settings, out: out}
	var casts [][]*pool
	if r.language == mixed {
		casts = append(casts, pools)
	} else {
		casts = slices.Collect(slices.Chunk(pools, 1))
	}
	return s.run(ctx, scripts, casts)
}

func (r request) pickScripts() ([]*script, error) {
	wanted, err := regexp.Compile(r.scenarios)
	if err != nil {
		return nil, fmt.Errorf("-scenario: %w", err)
	}
	folder := "scenarios"
	if r.language == mixed {
		folder = mixed
	}
	scripts, err := readScripts(filepath.Join(r.root, "bus", "conformance", folder))
	if err != nil {
		return nil, err
	}
	scripts = slices.DeleteFunc(scripts, func(s *script) bool { return !wanted.MatchString(s.name) })
	if len(scripts) == 0 {
		return nil, fmt.Errorf("no file of bus/conformance/%s matches %q", folder, r.scenarios)
	}
	return scripts, nil
}

func (r request) buildDrivers(ctx context.Context) ([]*pool, error) {
	if r.driver != "" {
		return []*pool{{variant: variant{language: r.language}, command: r.driver}}, nil
	}
	var pools []*pool
	names := strings.Split(r.variants, ",")
	for i, v := range variants {
		isWanted := r.variants == "" || slices.Contains(names, v.name) || slices.Contains(names, v.language)
		if !isWanted || r.language != mixed && r.language != v.language {
			continue
		}
		command, err := r.build(ctx, v)
		if err != nil {
			return nil, fmt.Errorf("building the driver %s: %w", v, err)
		}
		pools = append(pools, &pool{variant: v, command: command, turn: i})
	}
	if len(pools) == 0 {
		return nil, fmt.Errorf("no driver fits that language and variant; there are %v", variants)
	}
	return pools, nil
}

// build returns a driver's command line.
func (r request) build(ctx context.Context, v variant) (string, error) {
	if v.script == "" {
		return "'" + filepath.Join(r.programs, "driver") + "'", nil
	}
	build := exec.CommandContext(ctx, filepath.Join(r.root, v.script), v.name)
	build.Stderr = os.Stderr
	printed, err := build.Output()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, printed)
	}
	lines := strings.TrimSpace(string(printed))
	if lines == "" {
		return "", errors.New(v.script + " printed no command line")
	}
	return lines[strings.LastIndex(lines, "\n")+1:], nil
}
