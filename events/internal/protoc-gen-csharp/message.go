package main

import (
	"cmp"
	"errors"
	"slices"

	"google.golang.org/protobuf/compiler/protogen"

	"github.com/coppice/coppice/internal/base/traits"
)

func (s schema) write(out *file, message *protogen.Message) error {
	access := s.access[message.Desc.FullName()]
	if len(message.Enums) > 0 {
		writeEnum(out, access, message)
		return nil
	}
	var properties []property
	for _, field := range message.Fields {
		p, err := propertyOf(field)
		if err != nil {
			return err
		}
		properties = append(properties, p)
	}
	choices := slices.DeleteFunc(slices.Clone(properties), func(p property) bool { return p.write != "" })
	if slices.ContainsFunc(choices, func(p property) bool { return p.Message == nil || p.Oneof != choices[0].Oneof }) {
		return errors.New("only one oneof is provided for, and only of messages; extend asChoice")
	}
	if len(choices) > 0 {
		writeKinds(out, access, message, choices)
	}

	out.member(string(message.Comments.Leading))
	out.open("%s sealed partial class %s : Message", access, message.Desc.Name())
	for _, p := range properties {
		writeProperty(out, p)
	}
	if len(choices) > 0 {
		writeChoosing(out, message)
	}
	writeCoding(out, properties, len(choices) > 0)
	event := s.named("Event")
	if message == event {
		writeTraits(out, choices)
	}
	if message == event || slices.ContainsFunc(event.Oneofs[0].Fields, holds(message)) {
		writeChecks(out, properties)
	}
	out.close()
	return nil
}

func holds(message *protogen.Message) func(*protogen.Field) bool {
	return func(field *protogen.Field) bool { return field.Message == message }
}

// writeEnum takes a message that only gives an enum's values a scope, which C# does by itself.
func writeEnum(out *file, access string, wrapper *protogen.Message) {
	out.member(string(wrapper.Comments.Leading))
	out.open("%s enum %s", access, wrapper.Desc.Name())
	for _, value := range wrapper.Enums[0].Values {
		out.member(string(value.Comments.Leading))
		out.line("%s = %d,", pascal(value.Desc.Name()), value.Desc.Number())
		out.hasMember = false
	}
	out.close()
}

func kindsOf(message *protogen.Message) string { return string(message.Desc.Name()) + "Kind" }

func writeKinds(out *file, access string, message *protogen.Message, choices []property) {
	out.member("Which of its alternatives a message of the type " + string(message.Desc.Name()) + " holds.")
	out.open("%s enum %s", access, kindsOf(message))
	out.member("None, or one that this version doesn't know.")
	out.line("None = 0,")
	for _, p := range choices {
		out.line("%s = %d,", p.name, p.Desc.Number())
	}
	out.close()
}

func writeProperty(out *file, p property) {
	comment := string(p.Comments.Leading)
	if traits.IsLogged(p.Desc) {
		comment += "Set by the service."
	}
	out.member(comment)
	for _, line := range p.declarations {
		out.line("%s", line)
	}
}

func writeChoosing(out *file, message *protogen.Message) {
	kinds := kindsOf(message)
	out.member("Which alternative is set. Setting one clears the others.")
	out.line("public %s Kind { get; private set; }", kinds)
	out.line("private Message? _choice;")
	out.member("")
	out.open("private void Choose(%s kind, Message? choice)", kinds)
	out.line("if (choice == null && kind != Kind) return;")
	out.line("Kind = choice == null ? %s.None : kind;", kinds)
	out.line("_choice = choice;")
	out.close()
}

func writeCoding(out *file, properties []property, hasChoice bool) {
	byNumber := slices.SortedFunc(slices.Values(properties), func(a, b property) int { return cmp.Compare(a.tag, b.tag) })
	out.member("")
	out.open("internal override void Write(Writer writer)")
	for _, p := range byNumber {
		if p.write != "" {
			out.line("%s", p.write)
		}
	}
	if hasChoice {
		out.line("if (_choice != null) writer.Message((int)Kind, _choice);")
	}
	out.close()

	out.member("")
	out.open("internal override void ReadField(Reader reader, uint tag)")
	out.open("switch (tag)")
	for _, p := range byNumber {
		out.line("case %d: %s break;", p.tag, p.read)
	}
	out.line("default: reader.Skip(tag); break;")
	out.close()
	out.close()
}
