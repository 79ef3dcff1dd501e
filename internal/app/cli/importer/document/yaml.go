package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/base/source"
)

// maxTokens bounds what aliases of aliases can grow to.
const maxTokens = 1 << 20

// YAML decodes a whole text. The schema, not YAML's guess, says what type a
// plain word has, so `mode: off` is a choice and `name: 007` a text.
func YAML(text *source.Reader, target Target) (*Outline, error) {
	root, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	var t translation
	if m := target.Message.ProtoReflect().Descriptor(); target.List == "" {
		err = t.node(root, expected{message: m}, 0)
	} else {
		err = t.node(root, expectedOf(m.Fields().ByName(target.List)), 0)
	}
	if err != nil {
		return nil, err
	}
	outline, err := JSON(source.NewReader(&t.json), target)
	if fault, ok := errors.AsType[*source.Error](err); ok {
		fault.Position, fault.Text = t.origin(fault.Position), yamlTerms.Replace(fault.Text)
	}
	if err != nil {
		return nil, err
	}
	outline.move(t.origin)
	return outline, nil
}

var yamlTerms = strings.NewReplacer(
	`expected "{"`, "expected keys with values", `expected "["`, "expected a list",
	`found "{"`, "found keys with values", `found "["`, "found a list", `found "\""`, "found a text",
	"look for a missing or stray comma, quote or bracket", "check the indentation, and whether a list belongs here",
)

var yamlFailure = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func parseYAML(text *source.Reader) (*yaml.Node, error) {
	whole := text.Rest()
	if err := source.CheckYAMLSpaces(whole); err != nil {
		return nil, err
	}
	var root *yaml.Node
	for parser := yaml.NewDecoder(strings.NewReader(whole)); ; {
		var document yaml.Node
		switch err := parser.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, source.Position{}.Errorf("the file is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainYAML(whole, err)
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, positionOf(document.Content[0]).Errorf("a second YAML document; keep one in a file")
		default:
			root = document.Content[0]
		}
	}
}

func explainYAML(text string, err error) error {
	match := yamlFailure.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // The parser leaves out line 1.
	at := source.Position{Line: max(line, 1)}
	return cmp.Or(
		source.BlameYAMLTab(text, at.Line),
		at.Errorf("malformed YAML: %s; check the quotes and the indentation", match[2]),
	)
}

func positionOf(node *yaml.Node) source.Position {
	return source.Position{Line: node.Line, Column: node.Column}
}

// translation is YAML written as JSON with one token a line, so that a line's
// number leads back to the node that it came from.
type translation struct {
	json    bytes.Buffer
	origins []source.Position
}

func (t *translation) origin(at source.Position) source.Position {
	return t.origins[min(max(at.Line, 1), len(t.origins))-1]
}

func (t *translation) emit(node *yaml.Node, token string) {
	t.json.WriteString(token + "\n")
	t.origins = append(t.origins, positionOf(node))
}

// expected is what the schema has at a node. It is zero below an unknown field.
type expected struct {
	kind    protoreflect.Kind
	message protoreflect.MessageDescriptor
}

func expectedOf(field protoreflect.FieldDescriptor) expected {
	if field == nil {
		return expected{}
	}
	return expected{field.Kind(), field.Message()}
}

func (e expected) under(key string) expected {
	switch {
	case e.message == nil:
		return expected{}
	case e.message.IsMapEntry():
		return expectedOf(e.message.Fields().ByName("value"))
	}
	return expectedOf(fieldNamed(e.message, key))
}

func (t *translation) node(node *yaml.Node, want expected, depth int) error {
	if depth > maxDepth || len(t.origins) > maxTokens {
		return positionOf(node).Errorf("the document is too deep or too large; does an alias hold itself?")
	}
	opening, closing, stride := "[", "]", 1
	switch node.Kind {
	case yaml.AliasNode:
		return t.node(node.Alias, want, depth+1)
	case yaml.ScalarNode:
		t.emit(node, scalar(node, want.kind))
		return checkQuotes(node, want.kind)
	case yaml.MappingNode:
		opening, closing, stride = "{", "}", 2
	default:
	}
	t.emit(node, opening)
	for i := 0; i < len(node.Content); i += stride {
		item, wantItem := node.Content[i], want
		if i > 0 {
			t.emit(item, ",")
		}
		if node.Kind == yaml.MappingNode {
			if item.Kind != yaml.ScalarNode || item.ShortTag() == "!!merge" {
				return positionOf(item).Errorf("a key must be a plain name, and nothing is merged; write the keys out")
			}
			t.emit(item, quote(item.Value)+":")
			item, wantItem = node.Content[i+1], want.under(item.Value)
		}
		if err := t.node(item, wantItem, depth+1); err != nil {
			return err
		}
	}
	t.emit(node, closing)
	return nil
}

// checkQuotes refuses a number or a truth value that only its quotes keep from being read.
// A number that JSON could write is let through, since protojson takes that in quotes too.
func checkQuotes(node *yaml.Node, kind protoreflect.Kind) error {
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 {
		return nil
	}
	plain := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(node.Value)}
	token := scalar(plain, kind)
	if token == "null" || strings.HasPrefix(token, `"`) {
		return nil
	}
	isTruth := token == "true" || token == "false"
	switch kind {
	case 0, protoreflect.MessageKind, protoreflect.BytesKind:
	case protoreflect.BoolKind:
		if isTruth && scalar(node, kind) != token {
			return positionOf(node).Errorf("%q is in quotes, which make it a text; remove them", node.Value)
		}
	default:
		if !isTruth && (plain.Value != node.Value || !json.Valid([]byte(node.Value))) {
			return positionOf(node).Errorf("%q is a number in quotes, which make it a text; remove them", node.Value)
		}
	}
	return nil
}

// octal is left to be refused: YAML's versions disagree on what 010 is.
var octal = regexp.MustCompile(`^[-+]?0[\d_]`)

func scalar(node *yaml.Node, kind protoreflect.Kind) string {
	var truth bool
	var number float64
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return "null"
	case kind == protoreflect.StringKind || kind == protoreflect.EnumKind:
	case (kind == protoreflect.BoolKind || tag == "!!bool") && node.Decode(&truth) == nil:
		return strconv.FormatBool(truth)
	case !octal.MatchString(node.Value) && node.Decode(&number) == nil:
		if text, err := json.Marshal(number); err == nil {
			return string(text)
		}
	}
	return quote(node.Value)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // Every string has a JSON form.
	return string(quoted)
}
