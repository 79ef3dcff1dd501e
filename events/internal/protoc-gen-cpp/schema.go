package main

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const schemaPackage = "coppice.v1"

// schema is the part of the schema that the roots reach, in the order of its files.
type schema struct {
	messages []*protogen.Message
	// choices are the messages that only wrap an enum, which takes their name in C++.
	choices []*protogen.Message
	event   *protogen.Message
}

func gather(plugin *protogen.Plugin) (schema, error) {
	var all []*protogen.Message
	for _, file := range plugin.Files {
		if file.Desc.Package() == schemaPackage {
			all = append(all, file.Messages...)
		}
	}
	reached := map[protoreflect.FullName]bool{}
	for _, message := range all {
		if slices.Contains(roots, nameOf(message)) {
			reach(message, reached)
		}
	}
	var s schema
	for _, message := range all {
		switch {
		case !reached[message.Desc.FullName()]:
		case len(message.Enums) > 0 && len(message.Fields) == 0:
			s.choices = append(s.choices, message)
		default:
			s.messages = append(s.messages, message)
		}
		if nameOf(message) == "Event" {
			s.event = message
		}
	}
	for _, message := range s.messages {
		for _, field := range message.Fields {
			if !isSupported(field) {
				return s, fmt.Errorf("%s has no C++ type; give it one in protoc-gen-cpp", field.Desc.FullName())
			}
		}
	}
	return s, nil
}

func reach(message *protogen.Message, reached map[protoreflect.FullName]bool) {
	if reached[message.Desc.FullName()] {
		return
	}
	reached[message.Desc.FullName()] = true
	for _, field := range message.Fields {
		if field.Message != nil {
			reach(field.Message, reached)
		}
		if field.Enum != nil {
			reached[field.Enum.Desc.Parent().FullName()] = true
		}
	}
}

func isSupported(field *protogen.Field) bool {
	switch {
	case isAlternative(field):
		return field.Message != nil && elementType(field) != ""
	case field.Desc.IsMap():
		key, value := field.Message.Fields[0], field.Message.Fields[1]
		return key.Desc.Kind() == protoreflect.StringKind && elementType(value) != ""
	default:
		return elementType(field) != ""
	}
}

// isAlternative reports whether a field is in a oneof that the schema's author wrote.
func isAlternative(field *protogen.Field) bool {
	return field.Oneof != nil && !field.Oneof.Desc.IsSynthetic()
}

func oneofsOf(message *protogen.Message) []*protogen.Oneof {
	return slices.DeleteFunc(slices.Clone(message.Oneofs), func(o *protogen.Oneof) bool { return o.Desc.IsSynthetic() })
}

func nameOf(message *protogen.Message) string { return string(message.Desc.Name()) }

var scalarTypes = map[protoreflect.Kind]string{
	protoreflect.BoolKind:   "bool",
	protoreflect.DoubleKind: "double",
	protoreflect.FloatKind:  "float",
	protoreflect.Int32Kind:  "std::int32_t",
	protoreflect.Int64Kind:  "std::int64_t",
	protoreflect.Uint32Kind: "std::uint32_t",
	protoreflect.Uint64Kind: "std::uint64_t",
	protoreflect.StringKind: "std::string",
	protoreflect.BytesKind:  "std::string",
}

// wellKnown are the messages that coppice/value.h has by hand.
var wellKnown = []protoreflect.FullName{"google.protobuf.Value", "google.protobuf.Timestamp"}

// elementType returns the C++ type of one of a field's values, or "" if there is none.
func elementType(field *protogen.Field) string {
	switch {
	case field.Enum != nil:
		wrapper, isWrapped := field.Enum.Desc.Parent().(protoreflect.MessageDescriptor)
		if !isWrapped || wrapper.Fields().Len() > 0 {
			return ""
		}
		return string(wrapper.Name())
	case field.Message == nil:
		return scalarTypes[field.Desc.Kind()]
	case field.Message.Desc.FullName().Parent() == schemaPackage, slices.Contains(wellKnown, field.Message.Desc.FullName()):
		return nameOf(field.Message)
	default:
		return ""
	}
}

func fieldType(field *protogen.Field) string {
	switch {
	case field.Desc.IsMap():
		return "Map<" + elementType(field.Message.Fields[1]) + ">"
	case field.Desc.IsList():
		return "std::vector<" + elementType(field) + ">"
	case field.Message != nil:
		return "Boxed<" + elementType(field) + ">"
	case field.Desc.HasPresence():
		return "std::optional<" + elementType(field) + ">"
	default:
		return elementType(field)
	}
}

// reserved are the words of C++, and the macros of Windows, macOS and Unreal, that a schema is likely to use.
var reserved = strings.Fields(`and auto bool break case catch char class const continue default delete do double else
	enum explicit export extern false float for friend goto if inline int long mutable namespace new not operator or
	private protected public register requires return short signed static struct switch template this throw true try
	union unsigned using virtual void volatile while
	check ensure errno far interface linux max min near nil require small unix verify`)

// identifier adds an underscore to a name that C++ can't have, as protoc does.
func identifier(name protoreflect.Name) string {
	if slices.Contains(reserved, string(name)) {
		return string(name) + "_"
	}
	return string(name)
}
