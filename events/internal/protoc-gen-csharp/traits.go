package main

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/base/traits"
)

// writeTraits writes what the client must know of each kind of event.
func writeTraits(out *file, kinds []property) {
	out.member("")
	out.open("internal EventTraits Traits => Kind switch")
	for _, kind := range kinds {
		terms := []string{scopeOf(kind)}
		t := traits.Of(kind.Desc)
		for _, flag := range []struct {
			name  string
			isSet bool
		}{
			{"Append", t.Verb == traits.Verb_append},
			{"Control", t.Verb == traits.Verb_control},
			{"Clock", t.Clock},
			{"Reloads", t.Reloads},
		} {
			if flag.isSet {
				terms = append(terms, "EventTraits."+flag.name)
			}
		}
		out.line("EventKind.%s => %s,", kind.name, strings.Join(terms, " | "))
	}
	out.line("_ => string.IsNullOrEmpty(Level) ? EventTraits.OfWorld : EventTraits.OfLevel,")
	out.depth--
	out.line("};")
}

// scopeOf returns the expression for a kind's scope, which a field of its body may override.
func scopeOf(kind property) string {
	scope := "EventTraits.Of" + pascal(traits.Of(kind.Desc).Scope.String())
	for _, field := range kind.Message.Fields {
		if other := traits.ScopeIfSet(field.Desc); other != traits.Scope_unspecified {
			value := kind.name + "!." + pascal(field.Desc.Name())
			scope = fmt.Sprintf("(string.IsNullOrEmpty(%s) ? %s : EventTraits.Of%s)", value, scope, pascal(other.String()))
		}
	}
	return scope
}

// writeChecks writes the checks that the options on an event's fields call for.
func writeChecks(out *file, properties []property) {
	out.member("")
	out.line("internal override string? FieldFault() =>")
	for _, p := range properties {
		if check := checkOf(p); check != "" {
			out.line("    Check.%s ??", check)
		}
	}
	out.line("    null;")
}

func checkOf(p property) string {
	name := p.Desc.Name()
	held := traits.HeldBy(p.Desc)
	needed := traits.IsNeeded(p.Desc)
	switch {
	case traits.IsLogged(p.Desc):
		return fmt.Sprintf("Unset(%q, %s)", name, p.isSet)
	case held == traits.Holds_place || held == traits.Holds_destination:
		return fmt.Sprintf("Place(%q, %s, needed: %t)", name, p.name, needed)
	case held == traits.Holds_rotation:
		return fmt.Sprintf("Rotation(%s)", p.name)
	case held == traits.Holds_values:
		return fmt.Sprintf("Values(%s)", p.backing())
	case needed && p.Desc.Kind() == protoreflect.StringKind && !p.Desc.IsList():
		return fmt.Sprintf("Name(%q, %s, needed: true)", name, p.name)
	case needed:
		return fmt.Sprintf("Given(%q, %s)", name, p.isSet)
	default:
		return ""
	}
}
