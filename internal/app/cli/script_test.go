package cli_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/coppice/coppice/internal/app/cli"
	"github.com/coppice/coppice/internal/app/ingest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"coppice": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// Each script has a service of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			service, err := ingest.Start(ingest.Options{Data: t.TempDir(), Listen: "127.0.0.1:0"})
			if err != nil {
				return err
			}
			env.Defer(func() {
				if err := service.Close(); err != nil {
					t.Error(err)
				}
			})
			env.Setenv("COPPICE_NATS", service.URL())
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// serve FOLDER starts a service on that data, and has the later commands go to it.
			"serve": func(ts *testscript.TestScript, _ bool, args []string) {
				service, err := ingest.Start(ingest.Options{Data: ts.MkAbs(args[0]), Listen: "127.0.0.1:0"})
				ts.Check(err)
				ts.Defer(func() { ts.Check(service.Close()) })
				ts.Setenv("COPPICE_NATS", service.URL())
			},
			// capture NAME keeps the last command's one line of output in a variable.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
			// capture-match NAME PATTERN keeps what the pattern's group first matches in that output, or else on stderr.
			"capture-match": func(ts *testscript.TestScript, _ bool, args []string) {
				found := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
				if found == nil {
					ts.Fatalf("no match for %s", args[1])
				}
				ts.Setenv(args[0], found[1])
			},
		},
	})
}
