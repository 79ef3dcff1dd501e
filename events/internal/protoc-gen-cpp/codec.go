package main

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/compiler/protogen"
)

// writeCodec writes one call for each field. Overloads in coppice/detail/wire.h pick the encoding by its C++ type.
func writeCodec(out output, s schema) {
	out.line(`#include "coppice/events.gen.h"

#include "coppice/detail/wire.h"
#include "traits.h"`)
	for _, n := range s.namespaces {
		out.line("\nnamespace coppice::%s {", n.name)
		for _, message := range n.messages {
			writeAccessors(out, n, message)
			writeEncoder(out, message)
			writeDecoder(out, message)
		}
		out.line("\n}  // namespace coppice::%s", n.name)
	}
}

func writeAccessors(out output, n namespace, message *protogen.Message) {
	for _, field := range message.Fields {
		if !isAlternative(field) {
			continue
		}
		holder := identifier(field.Oneof.Desc.Name())
		out.line("\nconst %[1]s* %[2]s::%[3]s() const { return %[4]s.Get<%[1]s>(%[5]d); }",
			n.qualifiedElement(field), nameOf(message), identifier(field.Desc.Name()), holder, field.Desc.Number())
		out.line("%[1]s& %[2]s::mutable_%[3]s() { return %[4]s.Mutable<%[1]s>(%[5]d); }",
			n.qualifiedElement(field), nameOf(message), field.Desc.Name(), holder, field.Desc.Number())
	}
}

func writeEncoder(out output, message *protogen.Message) {
	out.line("\nvoid %s::WriteTo([[maybe_unused]] detail::Writer& out) const {", nameOf(message))
	byNumber := func(a, b *protogen.Field) int { return cmp.Compare(a.Desc.Number(), b.Desc.Number()) }
	for _, field := range slices.SortedFunc(slices.Values(message.Fields), byNumber) {
		if !isAlternative(field) {
			out.line("  out.Field(%d, this->%s);", field.Desc.Number(), identifier(field.Desc.Name()))
		}
	}
	for _, oneof := range oneofsOf(message) {
		out.line("  out.Message(%[1]s.Number(), %[1]s.Content());", "this->"+identifier(oneof.Desc.Name()))
	}
	out.line("}")
}

func writeDecoder(out output, message *protogen.Message) {
	out.line("\nvoid %s::ReadFrom(detail::Reader& in) {", nameOf(message))
	out.line("  while (in.Next()) {")
	if len(message.Fields) == 0 {
		out.line("    in.Skip();\n  }\n}")
		return
	}
	out.line("    switch (in.Number()) {")
	for _, field := range message.Fields {
		target := "this->" + identifier(field.Desc.Name())
		if isAlternative(field) {
			target = "mutable_" + string(field.Desc.Name()) + "()"
		}
		out.line("      case %d: in.Field(%s); break;", field.Desc.Number(), target)
	}
	out.line("      default: in.Skip();\n    }\n  }\n}")
}
