package lint

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../../../"

// read joins the files that some patterns match.
func read(t *testing.T, patterns ...string) string {
	t.Helper()
	var all strings.Builder
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(root + pattern)
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			all.Write(text)
		}
	}
	return all.String()
}

// captures returns the first group of each match, and fails if there are fewer than expected.
func captures(t *testing.T, pattern, text string, atLeast int) (list []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		list = append(list, match[1])
	}
	if len(list) < atLeast {
		t.Fatalf("%s finds only %q", pattern, list)
	}
	return list
}

// A scenario is a script in internal/test/scenario or, for a rule about what a command says, in internal/app/cli.
// I13 needs millions of entries and U8 a later version's bytes, so theirs are written in Go.
func TestEachRuleHasAScenario(t *testing.T) {
	comments := strings.Join(captures(t, `(?m)^#(.*)`, read(t, "internal/test/scenario/testdata/*", "internal/app/cli/testdata/*"), 100), "\n")
	comments += "\n" + strings.Join(captures(t, `(?m)^// (I13|U8)\b`, read(t, "internal/app/ingest/limits_test.go", "snapshot/later_version_test.go"), 2), "\n")
	for _, rule := range captures(t, `(?m)^\*\*([A-Z]\d+)\.`, read(t, "docs/rules.md", "docs/engine-state.md"), 80) {
		if !regexp.MustCompile(`\b` + rule + `\b`).MatchString(comments) {
			t.Errorf("no scenario's comment names %s", rule)
		}
	}
}

func TestEachCodeIsInTheDocs(t *testing.T) {
	for source, page := range map[string]string{"events/issues.go": "docs/issues.md", "events/errors.go": "docs/protocol.md"} {
		rows := strings.Join(captures(t, `(?m)^\|([^|]*)\|`, read(t, page), 10), "")
		for _, code := range captures(t, `(?m)^\t\w+ += "(\w+)"`, read(t, source), 10) {
			if !strings.Contains(rows, "`"+code+"`") {
				t.Errorf("%s has no row for %s", page, code)
			}
		}
	}
}

var fencedCode = regexp.MustCompile("(?ms)^```.*?^```")

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(root + "docs/*.md")
	for _, page := range append(pages, root+"README.md", root+"examples/README.md") {
		prose := fencedCode.ReplaceAllString(read(t, strings.TrimPrefix(page, root)), "")
		for _, link := range captures(t, `\]\(([^):]+)\)`, prose, 0) {
			path, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(page), path)
			if path == "" {
				target = page
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if heading := `(?mi)^#+ ` + strings.ReplaceAll(anchor, "-", "[-, ]+") + `$`; anchor != "" && !regexp.MustCompile(heading).MatchString(read(t, strings.TrimPrefix(target, root))) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
	}
}
