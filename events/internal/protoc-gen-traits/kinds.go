package main

import (
	"path"
	"slices"

	"google.golang.org/protobuf/compiler/protogen"

	"github.com/coppice/coppice/internal/base/traits"
)

// touchFields gives the field of kinds.Touch that takes each thing that a message may hold.
var touchFields = map[traits.Holds_Value]string{
	traits.Holds_actor:       "Actor",
	traits.Holds_component:   "Component",
	traits.Holds_mesh:        "Mesh",
	traits.Holds_place:       "At",
	traits.Holds_destination: "To",
	traits.Holds_nth:         "Nth",
	traits.Holds_added:       "Added",
	traits.Holds_unmatched:   "Unmatched",
	traits.Holds_origin:      "Origin",
}

// writeKinds writes the package kinds' typed name for each kind, and its ways into an event.
func writeKinds(plugin *protogen.Plugin, events protogen.GoImportPath, event *protogen.Message, kinds []kind) {
	own := path.Join(path.Dir(string(events)), "internal/wire/kinds")
	out := plugin.NewGeneratedFile(own+"/kinds.pb.go", protogen.GoImportPath(own))
	out.P(header, "\npackage kinds\n")

	out.P("// The kinds of event.")
	out.P("var (")
	for _, k := range kinds {
		body := "*" + out.QualifiedGoIdent(k.Message.GoIdent)
		out.P(k.GoName, " = typed(", k.Desc.Number(), ", (*", event.GoIdent, ").Get", k.GoName, ",")
		out.P("func(event *", event.GoIdent, ", body ", body, ") { event.Body = &", k.GoIdent, "{", k.GoName, ": body} })")
	}
	out.P(")\n")

	out.P("// Of returns an event's kind, which is Unknown if it has no body that this version knows.")
	out.P("func Of(event *", event.GoIdent, ") *Kind {")
	out.P("switch event.GetBody().(type) {")
	for _, k := range kinds {
		out.P("case *", k.GoIdent, ": return ", k.GoName, ".Kind")
	}
	out.P("default: return Unknown }}\n")

	message := protogen.GoImportPath(path.Join(path.Dir(own), "codec")).Ident("Message")
	out.P("// Body returns an event's body, whatever its kind, or nil if that is unknown.")
	out.P("func Body(event *", event.GoIdent, ") ", message, " {")
	out.P("switch body := event.GetBody().(type) {")
	for _, k := range kinds {
		out.P("case *", k.GoIdent, ": return body.", k.GoName)
	}
	out.P("default: return nil }}\n")

	writeTouches(out, kinds)
}

func writeTouches(out *protogen.GeneratedFile, kinds []kind) {
	messages := bodiesOf(kinds)
	for _, body := range bodiesOf(kinds) {
		if entries := holding(body, traits.Holds_entries); entries != nil && !slices.Contains(messages, entries.Message) {
			messages = append(messages, entries.Message)
		}
	}
	out.P("func touchOf(message any) (t Touch) {")
	out.P("switch x := message.(type) {")
	for _, message := range messages {
		if lines := touchLines("x", message); len(lines) > 0 {
			out.P("case *", message.GoIdent, ":")
			for _, line := range lines {
				out.P(line)
			}
		}
	}
	out.P("}\nreturn t }")
}

// touchLines returns the statements that fill t in from a message.
func touchLines(from string, message *protogen.Message) (lines []string) {
	for _, field := range message.Fields {
		value := from + ".Get" + field.GoName + "()"
		held := traits.HeldBy(field.Desc)
		if held == traits.Holds_subject {
			lines = append(lines, touchLines(value, field.Message)...)
		} else if target := touchFields[held]; target != "" {
			lines = append(lines, "t."+target+" = "+value)
		}
	}
	return lines
}
