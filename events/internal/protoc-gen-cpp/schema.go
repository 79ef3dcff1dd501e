package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events/internal/roots"
)

const schemaPackage = "coppice.v1"

// schema is the part of the schema that the roots reach.
type schema struct {
	// namespaces has the public one first, since the internal messages hold public ones.
	namespaces []namespace
	event      *protogen.Message
}

// namespace is what one C++ namespace declares, in the order of the schema's files.
type namespace struct {
	name     string
	messages []*protogen.Message
	// choices are the messages that only wrap an enum, which takes their name in C++.
	choices []*protogen.Message
}

const (
	publicNamespace   = "events"
	internalNamespace = "detail"
)

func gather(plugin *protogen.Plugin) (schema, error) {
	var all []*protogen.Message
	for _, file := range plugin.Files {
		if file.Desc.Package() == schemaPackage {
			all = append(all, file.Messages...)
		}
	}
	public := reachedFrom(roots.Public, all)
	internal := reachedFrom(roots.Internal, all)
	maps.DeleteFunc(internal, func(name protoreflect.FullName, _ bool) bool { return public[name] })

	s := schema{namespaces: []namespace{
		newNamespace(publicNamespace, all, public),
		newNamespace(internalNamespace, all, internal),
	}}
	for _, n := range s.namespaces {
		for _, message := range n.messages {
			if nameOf(message) == "Event" {
				s.event = message
			}
			for _, field := range message.Fields {
				if !isSupported(field) {
					return s, fmt.Errorf("%s has no C++ type; give it one in protoc-gen-cpp", field.Desc.FullName())
				}
			}
		}
	}
	return s, nil
}

func newNamespace(name string, all []*protogen.Message, members map[protoreflect.FullName]bool) namespace {
	n := namespace{name: name}
	for _, message := range all {
		switch {
		case !members[message.Desc.FullName()]:
		case len(message.Enums) > 0 && len(message.Fields) == 0:
			n.choices = append(n.choices, message)
		default:
			n.messages = append(n.messages, message)
		}
	}
	return n
}

func reachedFrom(names []string, all []*protogen.Message) map[protoreflect.FullName]bool {
	reached := map[protoreflect.FullName]bool{}
	for _, message := range all {
		if slices.Contains(names, nameOf(message)) {
			reach(message, reached)
		}
	}
	return reached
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

// qualified returns how the namespace spells a type of the schema's. One that it doesn't declare is public.
func (n namespace) qualified(name string) string {
	hasName := func(message *protogen.Message) bool { return nameOf(message) == name }
	if n.name == publicNamespace || slices.ContainsFunc(n.messages, hasName) || slices.ContainsFunc(n.choices, hasName) {
		return name
	}
	return publicNamespace + "::" + name
}

// qualifiedElement returns a field's elementType as the namespace spells it.
func (n namespace) qualifiedElement(field *protogen.Field) string {
	if field.Message == nil && field.Enum == nil {
		return elementType(field)
	}
	return n.qualified(elementType(field))
}

func (n namespace) fieldType(field *protogen.Field) string {
	switch {
	case field.Desc.IsMap():
		return n.qualified("Map") + "<" + n.qualifiedElement(field.Message.Fields[1]) + ">"
	case field.Desc.IsList():
		return "std::vector<" + n.qualifiedElement(field) + ">"
	case field.Message != nil:
		return n.qualified("Boxed") + "<" + n.qualifiedElement(field) + ">"
	case field.Desc.HasPresence():
		return "std::optional<" + n.qualifiedElement(field) + ">"
	default:
		return n.qualifiedElement(field)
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
