package compat

import (
	"bytes"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coppice/coppice/internal/app/cli"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/test/long"
)

var record = flag.Bool("record", false, "write the baselines of a release")

const module = "github.com/coppice/coppice/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// keeps fails for each line of a baseline that is not among today's.
func keeps(t *testing.T, path string, today []string) {
	slices.Sort(today)
	if *record {
		must(t, os.WriteFile(path, []byte(strings.Join(slices.Compact(today), "\n")+"\n"), 0o666))
	}
	baseline, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.SplitSeq(strings.TrimSpace(string(baseline)), "\n") {
		if _, found := slices.BinarySearch(today, strings.TrimSpace(line)); !found {
			t.Errorf("the last release had this, and a program may use it: %s", line)
		}
	}
}

func TestTheGoAPIHasLostNothing(t *testing.T) {
	long.Test(t)
	out, err := exec.Command("go", "list", "-export", "-f", "{{if ne .Name `main`}}{{.ImportPath}} {{.Export}}{{end}}", module+"...").Output()
	must(t, err)
	var api []string
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		if path == "" || strings.Contains(path, "/internal/") {
			continue
		}
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(file) }).Import(path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			api = append(api, describe(strings.TrimPrefix(path, module), pkg.Scope().Lookup(name))...)
		}
	}
	keeps(t, "testdata/go-api.txt", api)
}

// describe lists an exported name, and its fields and methods. A generated message's methods follow from its fields.
func describe(path string, object types.Object) (lines []string) {
	add := func(owner string, member types.Object) {
		if member.Exported() {
			lines = append(lines, fmt.Sprintf("%s %s%s %s", path, owner, member.Name(), typeOf(member.Type())))
		}
	}
	add("", object)
	named, ok := object.Type().(*types.Named)
	if _, isType := object.(*types.TypeName); !ok || !isType || !object.Exported() {
		return lines
	}
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		for field := range underlying.Fields() {
			add(object.Name()+".", field)
		}
	case *types.Interface: // Others implement it, so it can't gain a method either.
		lines = append(lines, fmt.Sprintf("%s %s has %d methods", path, object.Name(), underlying.NumMethods()))
		for method := range underlying.Methods() {
			add(object.Name()+".", method)
		}
	}
	for method := range named.Methods() {
		if path != "events" || !generated.MatchString(method.Name()) {
			add(object.Name()+".", method)
		}
	}
	return lines
}

var generated = regexp.MustCompile(`^(Get|Proto|Enum|Descriptor|Reset$|String$|Number$)|VT$`)

// typeOf leaves out the names of parameters, which may change.
func typeOf(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) string {
		var each []string
		for v := range tuple.Variables() {
			each = append(each, typeOf(v.Type()))
		}
		return "(" + strings.Join(each, ", ") + ")"
	}
	return "func" + list(signature.Params()) + map[bool]string{true: "..."}[signature.Variadic()] + list(signature.Results())
}

var (
	flagInHelp    = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`)
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z]+) `)
)

// commandsOf lists a command, and all its flags and subcommands, as its help has them.
func commandsOf(t *testing.T, words ...string) []string {
	var help bytes.Buffer
	status := cli.Process{Stdout: &help, Stderr: &help, Getenv: func(string) string { return "" }}.Run(t.Context(), append(words[1:], "--help"))
	name := strings.Join(words, " ")
	if status != 0 || !strings.Contains(help.String(), "Examples:") && !slices.Contains(words, "completion") {
		t.Errorf("the help of %s has no example:\n%s", name, &help)
	}
	lines := flagsOf(name, help.String())
	_, subcommands, _ := strings.Cut(help.String(), "Available Commands:\n")
	subcommands, _, _ = strings.Cut(subcommands, "\n\n")
	for _, match := range commandInHelp.FindAllStringSubmatch(subcommands, -1) {
		if match[1] != "help" {
			lines = append(lines, commandsOf(t, append(slices.Clip(words), match[1])...)...)
		}
	}
	return lines
}

func flagsOf(name, help string) []string {
	lines := []string{name}
	_, flags, _ := strings.Cut(help, "Flags:\n")
	for _, match := range flagInHelp.FindAllStringSubmatch(flags, -1) {
		lines = append(lines, name+" "+match[1])
	}
	return lines
}

func TestNoCommandFlagOrVerbIsLost(t *testing.T) {
	long.Test(t)
	today := commandsOf(t, "coppice")
	for _, program := range []string{"ingest", "compactor"} {
		help, err := exec.Command("go", "run", module+"cmd/"+program, "--help").Output()
		must(t, err)
		today = append(today, flagsOf(program, string(help))...)
	}
	for _, verb := range verbs.Verbs() {
		today = append(today, fmt.Sprintf("verb %s %s %s", verb.Name, verb.Request.Name(), verb.Reply.Name()))
	}
	keeps(t, "testdata/commands.txt", today)
}
