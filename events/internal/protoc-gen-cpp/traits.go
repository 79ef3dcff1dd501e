package main

import (
	"fmt"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/base/traits"
)

// writeTraits defines what src/traits.h declares, from the options of traits.proto.
func writeTraits(out output, event *protogen.Message) {
	kinds := event.Oneofs[0].Fields
	out.line("\nnamespace coppice::detail {")
	out.line("\nTraits TraitsOf(const events::Event& event) {\n  switch (event.body.Number()) {")
	for _, kind := range kinds {
		t := traits.Of(kind.Desc)
		out.line("    case %d: return {%q, %s, %s, %t, %t};",
			kind.Desc.Number(), kind.Desc.Name(), verbOf(t), ofLevel(kind), t.Clock, t.Reloads)
	}
	out.line("    default: return {\"\", Verb::kOther, !event.level.empty(), false, false};\n  }\n}")

	out.line("\nvoid CheckBody(const events::Event& event, FieldChecker& checker) {\n  switch (event.body.Number()) {")
	for _, kind := range kinds {
		writeChecks(out, kind)
	}
	out.line("    default: break;\n  }\n}")
	out.line("\n}  // namespace coppice::detail")
}

func verbOf(t *traits.Traits) string {
	switch t.Verb {
	case traits.Verb_append:
		return "Verb::kAppend"
	case traits.Verb_control:
		return "Verb::kControl"
	default:
		return "Verb::kOther"
	}
}

func bodyField(kind, field *protogen.Field) string {
	return fmt.Sprintf("event.%s()->%s", identifier(kind.Desc.Name()), identifier(field.Desc.Name()))
}

// ofLevel returns the C++ expression that is true if an event of the kind needs a level.
func ofLevel(kind *protogen.Field) string {
	for _, field := range kind.Message.Fields {
		switch traits.ScopeIfSet(field.Desc) {
		case traits.Scope_level:
			return "!" + bodyField(kind, field) + ".empty()"
		case traits.Scope_world:
			return bodyField(kind, field) + ".empty()"
		}
	}
	return fmt.Sprint(traits.Of(kind.Desc).Scope == traits.Scope_level)
}

// checks names the method of FieldChecker for what a field holds.
var checks = map[traits.Holds_Value]string{
	traits.Holds_place:       "Place",
	traits.Holds_destination: "Place",
	traits.Holds_rotation:    "Rotation",
	traits.Holds_scale:       "Scale",
	traits.Holds_values:      "NamedValues",
}

func writeChecks(out output, kind *protogen.Field) {
	verb := traits.Of(kind.Desc).Verb
	if verb != traits.Verb_append && verb != traits.Verb_control {
		return
	}
	out.line("    case %d:", kind.Desc.Number())
	for _, field := range kind.Message.Fields {
		name, value := field.Desc.Name(), bodyField(kind, field)
		if traits.IsNeeded(field.Desc) {
			out.line("      checker.Needed(%q, %s);", name, isSet(field, value))
		}
		check := checks[traits.HeldBy(field.Desc)]
		switch {
		case traits.IsLogged(field.Desc):
			out.line("      checker.Logged(%q, %s);", name, isSet(field, value))
		case check != "":
			out.line("      checker.%s(%q, %s);", check, name, value)
		}
	}
	out.line("      break;")
}

// isSet returns the C++ expression that is true if a field is set.
func isSet(field *protogen.Field, value string) string {
	switch {
	case field.Desc.HasPresence():
		return value + ".has_value()"
	case field.Desc.Cardinality() == protoreflect.Repeated, elementType(field) == "std::string":
		return "!" + value + ".empty()"
	default:
		return value + " != decltype(" + value + "){}"
	}
}
