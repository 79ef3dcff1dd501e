package importer_test

import (
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
)

const rulesYAML = `# Forêt
max_instances: 2_000_000
instances: &usual
  mode: off
  keep_unmatched: no
  meshes: [007, true, Chêne]
  regrow_after_per_mesh: {12: 1e3}
save_rules:
  - instances: *usual
`

func TestRules(t *testing.T) {
	const usual = `{"mode": "off", "keep_unmatched": false, "meshes": ["007", "true", "Chêne"], "regrow_after_per_mesh": {"12": 1000}}`
	const rulesJSON = `{"max_instances": 2000000, "instances": ` + usual + `, "save_rules": [{"instances": ` + usual + `}]}`
	for name, text := range savings(t, rulesYAML) {
		t.Run(name, func(t *testing.T) {
			rules, err := importer.Rules(file("stdin", text))
			wantMessage(t, rules, err, rulesJSON)
		})
	}
	rules, err := importer.Rules(file("stdin", rulesJSON))
	wantMessage(t, rules, err, rulesJSON)
}

var refusedRules = map[string]string{
	"# nothing yet":                      "r.yaml: the file is empty",
	"- a":                                "r.yaml:1:1: expected keys with values, found a list",
	"instances:\n  regrow: 5":            `r.yaml:2:3: unknown field "regrow"; use mode, `,
	"max_instances: 1\nmax_instances: 2": `r.yaml:2:1: "max_instances" is given twice`,
	"instances:\n  regrow_after_per_mesh: {A: 1, A: 2}": `r.yaml:2:33: duplicate map key "A"`,
	"instances:\n  mode: false":                         `r.yaml:2:9: mode: "false" is not a choice; use changes, whole_list, off`,
	"instances:\n  regrow_after: 3 days":                `r.yaml:2:17: regrow_after: expected a number, found "3 days"`,
	"instances:\n  regrow_after: 010":                   `r.yaml:2:17: regrow_after: expected a number, found "010"`,
	"instances:\n  regrow_after:":                       "r.yaml:2:16: regrow_after has no value",
	"instances:\n  regrow_after: -1":                    "r.yaml:2:17: instances.regrow_after: -1 is out of range",
	"instances:\n\tmode: off":                           "r.yaml:2:1: this line is indented with a tab",
	"instances:\n  mode: off\n\n \tmeshes: []":          "r.yaml:4:2: this line is indented with a tab",
	"instances: {mode: 'off\n":                          "r.yaml:…malformed YAML",
	"instances:\n\u00a0\u00a0mode: off":                 "r.yaml:2:1: this is a no-break space (U+00A0)",
	"instances:\n  mode:\u00a0off":                      "r.yaml:2:8: this is a no-break space",
	"instances:\n  meshes: ['é',\u00a0B]":               "r.yaml:2:16: this is a no-break space",
	"instances:\n  meshes:\n  - A\u200b":                "r.yaml:3:6: this is a zero-width space",
	"max_instances: '2_000'":                            `r.yaml:1:16: "2_000" is a number in quotes`,
	"instances: {keep_unmatched: 'false'}":              `r.yaml:1:29: "false" is in quotes`,
	"instances:\n  <<: {mode: off}":                     "r.yaml:2:3: a key must be a plain name",
	"instances: &a\n  meshes: *a":                       "r.yaml:…does an alias hold itself?",
	"max_instances: 1\n---\nmax_instances: 2":           "r.yaml:3:1: a second YAML document",
}

func TestBrokenRulesAreRefused(t *testing.T) {
	for text, want := range refusedRules {
		_, err := importer.Rules(file("r.yaml", text))
		wantRefusal(t, err, want)
	}
}

func TestRenames(t *testing.T) {
	const want = `[{"of": "actor", "from": "1", "level": "A", "to_level": "B"}]`
	for name, text := range map[string]string{"n.yml": "- {of: actor, from: 1, level: A, to_level: B}", "n.json": want} {
		renames, err := importer.Renames(file(name, text))
		wantMessage(t, &events.Manifest{Renames: renames}, err, `{"renames": `+want+`}`)
	}
	_, err := importer.Renames(file("n.yaml", "- {of: mesh, from: A, to: B}\n- {of: mesh, from: C}"))
	wantRefusal(t, err, "n.yaml:2:3: renames[1].to: is missing")
	_, err = importer.Renames(file("n.yaml", "- of: mesh\n  from: A\n  to: B\n  level:\n"))
	wantRefusal(t, err, "n.yaml:4:9: level has no value")
	_, err = importer.Renames(file("n.json", "[{\"of\":\u00a0\"mesh\"}]"))
	wantRefusal(t, err, "n.json:1:8: this is a no-break space")
}

func TestOddSpacesAndQuotesThatDoNoHarm(t *testing.T) {
	const text = "# a\u00a0: b\nmax_instances: '20'\ninstances:\n  meshes: [A\u00a0B, \"\u00a0C\", '7']\n"
	rules, err := importer.Rules(file("r.yaml", text))
	wantMessage(t, rules, err, `{"max_instances": 20, "instances": {"meshes": ["A\u00a0B", "\u00a0C", "7"]}}`)
}
