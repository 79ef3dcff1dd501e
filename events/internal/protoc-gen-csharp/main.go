// Command protoc-gen-csharp writes the messages, codes and limits of the C# client in bus/csharp.
//
// It writes only the messages that a game can meet, which are those that the roots lead to. What it writes relies on
// the reader, the writer and the checks in bus/csharp/Runtime/Wire.
package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"

	"github.com/coppice/coppice/events/internal/roots"
)

func main() {
	protogen.Options{}.Run(generate)
}

func generate(plugin *protogen.Plugin) error {
	plugin.SupportedFeatures = uint64(pluginpb.CodeGeneratorResponse_FEATURE_PROTO3_OPTIONAL)
	s := schema{messages: map[protoreflect.FullName]*protogen.Message{}, access: map[protoreflect.FullName]string{}}
	for _, file := range plugin.Files {
		for _, message := range file.Messages {
			s.messages[message.Desc.FullName()] = message
		}
	}
	for _, root := range roots.Public {
		s.reach(s.named(root), "public")
	}
	for _, root := range roots.Internal {
		s.reach(s.named(root), "internal")
	}

	out := newFile(plugin, "Messages.g.cs", "Coppice.Events", "System", "System.Collections.Generic", "Coppice.Wire")
	for _, name := range slices.Sorted(maps.Keys(s.access)) {
		if err := s.write(out, s.messages[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	out.close()
	return errors.Join(writeLimits(plugin), writeCodes(plugin))
}

// schema holds all messages, and the access modifier of each one that is to be written.
type schema struct {
	messages map[protoreflect.FullName]*protogen.Message
	access   map[protoreflect.FullName]string
}

func (s schema) named(name string) *protogen.Message {
	return s.messages[protoreflect.FullName("coppice.v1."+name)]
}

// reach marks a message, and all that it leads to, unless they are marked already.
func (s schema) reach(message *protogen.Message, access string) {
	name := message.Desc.FullName()
	if s.access[name] != "" || handWritten[name] != "" {
		return
	}
	if !message.Desc.IsMapEntry() {
		s.access[name] = access
	}
	for _, field := range message.Fields {
		switch {
		case field.Message != nil:
			s.reach(field.Message, access)
		case field.Enum != nil:
			s.reach(s.messages[field.Enum.Desc.Parent().FullName()], access)
		}
	}
}
