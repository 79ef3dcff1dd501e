package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coppice/coppice/internal/wire/codec"
)

// script is a scenario's file. The README has its grammar.
type script struct {
	name, path string
	// except says, by language, why the scenario can't apply to it.
	except map[string]string
	lines  []scriptLine
}

// scriptLine is a step as it is written, with the lines that continue it.
type scriptLine struct {
	number int
	text   string
}

func readScripts(folder string) ([]*script, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var scripts []*script
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, parseScript(path, string(text)))
	}
	return scripts, nil
}

func parseScript(path, text string) *script {
	s := &script{name: filepath.Base(path), path: path, except: map[string]string{}}
	for i, line := range strings.Split(text, "\n") {
		trimmed := strings.TrimSpace(line)
		exception, isException := strings.CutPrefix(line, "except ")
		switch {
		case trimmed == "" || trimmed[0] == '#':
		case isException:
			language, reason, _ := strings.Cut(exception, ": ")
			s.except[language] = reason
		case line[0] == ' ' && len(s.lines) > 0:
			s.lines[len(s.lines)-1].text += " " + trimmed
		default:
			s.lines = append(s.lines, scriptLine{number: i + 1, text: trimmed})
		}
	}
	return s
}

// step is one line of a script: SUBJECT VERB WORD… YAML => OUTCOME.
//
// A verb takes the words that it knows out of the step. Any that is left is a mistake in the script.
type step struct {
	subject, verb string
	words         []string
	body          string
	want          string
}

func parseStep(text string) (*step, error) {
	text, want, _ := strings.Cut(text, "=>")
	s := &step{want: strings.Join(strings.Fields(want), " ")}
	if start := strings.IndexAny(text, "[{"); start >= 0 {
		s.body = text[start:]
		text = text[:start]
	}
	words := strings.Fields(text)
	if len(words) < 2 {
		return nil, fmt.Errorf("a step needs a subject and a verb, and %q is less", text)
	}
	s.subject = words[0]
	s.verb = words[1]
	s.words = words[2:]
	return s, nil
}

// flag takes a word out, and reports whether it was there.
func (s *step) flag(name string) bool {
	i := slices.Index(s.words, name)
	if i >= 0 {
		s.words = slices.Delete(s.words, i, i+1)
	}
	return i >= 0
}

// option takes NAME=VALUE out, and returns the value.
func (s *step) option(name, otherwise string) string {
	for _, w := range s.words {
		if value, found := strings.CutPrefix(w, name+"="); found {
			s.flag(w)
			return value
		}
	}
	return otherwise
}

func (s *step) number(name string, otherwise int) (int, error) {
	return strconv.Atoi(s.option(name, strconv.Itoa(otherwise)))
}

func (s *step) level() string { return s.option("level", defaultLevel) }

// rest takes out all the words that are left, so call it after the flags and the options.
func (s *step) rest() []string {
	words := s.words
	s.words = nil
	return words
}

// parse reads the step's YAML into a message.
func (s *step) parse(into codec.Message) error { return parseYAML(s.body, into) }

func parseYAML(text string, into codec.Message) error {
	var document any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || document == nil {
		return err
	}
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return codec.JSON.Unmarshal(data, into)
}
