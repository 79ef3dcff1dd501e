package main

import (
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/base/traits"
)

// writeEvents writes what the public package needs: the traits that it exports, and the checks of fields.
func writeEvents(plugin *protogen.Plugin, path protogen.GoImportPath, event *protogen.Message, kinds []kind) {
	out := plugin.NewGeneratedFile(string(path)+"/event_traits.pb.go", path)
	out.P(header, "\npackage events\n")

	out.P("func (x *Event) kind() *kind {")
	out.P("switch x.GetBody().(type) {")
	for i, k := range kinds {
		out.P("case *", k.GoIdent, ": return &kinds[", i, "]")
	}
	out.P("default: return &unknownKind }}\n")

	out.P("var kinds = [...]kind{")
	for _, k := range kinds {
		out.P(fmt.Sprintf("{name: %q, verb: %q, clock: %t, ofLevel: %t, needsValue: %t},",
			k.Desc.Name(), publicVerb(k), k.traits.Clock, k.traits.Scope == traits.Scope_level, k.traits.NeedsValue))
	}
	out.P("}\n")

	writeScopes(out, kinds)
	writeBody(out, kinds)
	writeFieldChecks(out, event)
	for _, body := range bodiesOf(kinds) {
		writeFieldChecks(out, body)
		writeAnySet(out, body, "hasBulk", func(held traits.Holds_Value) bool { return held == traits.Holds_bulk })
		writeAnySet(out, body, "hasValue", func(held traits.Holds_Value) bool {
			return held != traits.Holds_actor && held != traits.Holds_component
		})
	}
}

// publicVerb is "" for a kind that no batch may hold.
func publicVerb(k kind) string {
	if k.traits.Verb == traits.Verb_none || k.traits.Verb == traits.Verb_rollback {
		return ""
	}
	return k.traits.Verb.String()
}

func writeScopes(out *protogen.GeneratedFile, kinds []kind) {
	out.P("func (x *Event) scopeByField() (ofLevel, found bool) {")
	for _, k := range kinds {
		for _, field := range k.Message.Fields {
			if scope := traits.ScopeIfSet(field.Desc); scope != traits.Scope_unspecified {
				out.P("if x := x.Get", k.GoName, "(); x != nil && ", isSet(field), " {")
				out.P("return ", scope == traits.Scope_level, ", true }")
			}
		}
	}
	out.P("return false, false }\n")
}

func writeBody(out *protogen.GeneratedFile, kinds []kind) {
	out.P("func (x *Event) body() body {")
	out.P("switch body := x.GetBody().(type) {")
	for _, k := range kinds {
		out.P("case *", k.GoIdent, ": return orEmpty(body.", k.GoName, ")")
	}
	out.P("default: return nil }}\n")
}

func writeFieldChecks(out *protogen.GeneratedFile, message *protogen.Message) {
	out.P("func (x *", message.GoIdent, ") checkFields() *fault {")
	for _, field := range message.Fields {
		if check := checkOf(field); check != "" {
			out.P("if f := ", check, "; f != nil { return f }")
		}
	}
	out.P("return nil }\n")
}

// checkOf returns the call that checks a field of x, or "". The functions are in events/check_field.go.
func checkOf(field *protogen.Field) string {
	name := strconv.Quote(string(field.Desc.Name()))
	value := "x." + field.GoName
	if traits.IsLogged(field.Desc) {
		return "checkUnset(" + name + ", " + isSet(field) + ")"
	}
	needed := traits.IsNeeded(field.Desc)
	switch traits.HeldBy(field.Desc) {
	case traits.Holds_place, traits.Holds_destination:
		if needed {
			return "checkPlace(" + name + ", " + value + ")"
		}
		return "checkOptionalPlace(" + name + ", " + value + ")"
	case traits.Holds_rotation:
		return "checkRotation(" + value + ")"
	case traits.Holds_scale:
		return "checkScale(" + value + ")"
	case traits.Holds_values:
		return "checkValues(" + value + ")"
	case traits.Holds_design_hash, traits.Holds_manifest_hash, traits.Holds_state_hash:
		return "checkOptionalHash(" + name + ", " + value + ")"
	}
	switch {
	case !needed:
		return ""
	case field.Desc.Kind() == protoreflect.BoolKind:
		return "checkSwitch(" + name + ", " + value + ")"
	case field.Desc.Kind() == protoreflect.StringKind && !field.Desc.IsList():
		return "checkName(" + name + ", " + value + ")"
	default:
		return "checkGiven(" + name + ", " + isSet(field) + ")"
	}
}

// writeAnySet writes a method that reports whether any of some fields is set.
func writeAnySet(out *protogen.GeneratedFile, message *protogen.Message, method string, counts func(traits.Holds_Value) bool) {
	var terms []string
	for _, field := range message.Fields {
		if counts(traits.HeldBy(field.Desc)) {
			terms = append(terms, isSet(field))
		}
	}
	if len(terms) == 0 {
		terms = []string{"false"}
	}
	out.P("func (x *", message.GoIdent, ") ", method, "() bool { return ", strings.Join(terms, " || "), " }\n")
}
