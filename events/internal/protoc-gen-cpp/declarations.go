package main

import (
	"google.golang.org/protobuf/compiler/protogen"
)

func writeDeclarations(out output, s schema) {
	out.line(`#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coppice/boxed.h"
#include "coppice/detail/one_of.h"
#include "coppice/value.h"`)
	for _, n := range s.namespaces {
		declareNamespace(out, n)
	}
}

func declareNamespace(out output, n namespace) {
	out.line("\nnamespace coppice::%s {\n", n.name)
	for _, message := range n.messages {
		out.line("struct %s;", nameOf(message))
	}
	for _, choice := range n.choices {
		declareChoice(out, choice)
	}
	for _, message := range n.messages {
		declareMessage(out, n, message)
	}
	out.line("\n}  // namespace coppice::%s", n.name)
}

func declareChoice(out output, choice *protogen.Message) {
	out.line("")
	out.comment("", string(choice.Comments.Leading))
	out.line("enum class %s : std::int32_t {", nameOf(choice))
	for _, value := range choice.Enums[0].Values {
		out.comment("  ", string(value.Comments.Leading))
		out.line("  %s = %d,", identifier(value.Desc.Name()), value.Desc.Number())
	}
	out.line("};")
}

func declareMessage(out output, n namespace, message *protogen.Message) {
	out.line("")
	out.comment("", string(message.Comments.Leading))
	out.line("struct %s {", nameOf(message))
	for _, field := range message.Fields {
		if !isAlternative(field) {
			out.comment("  ", string(field.Comments.Leading))
			out.line("  %s %s{};", n.fieldType(field), identifier(field.Desc.Name()))
		}
	}
	for _, oneof := range oneofsOf(message) {
		declareOneof(out, n, oneof)
	}
	out.line(`
  void WriteTo(detail::Writer& out) const;
  void ReadFrom(detail::Reader& in);
};`)
}

func declareOneof(out output, n namespace, oneof *protogen.Oneof) {
	name := oneof.Desc.Name()
	out.line("\n  /// Holds one of the messages below. `x()` is null unless that is x, and `mutable_x()` makes it x.")
	out.line("  detail::OneOf %s{};", identifier(name))
	out.line("  enum class %sCase : std::uint32_t {", oneof.GoName)
	out.line("    /// Also for one that this version doesn't know.\n    not_set = 0,")
	for _, field := range oneof.Fields {
		out.line("    %s = %d,", identifier(field.Desc.Name()), field.Desc.Number())
	}
	out.line("  };")
	out.line("  %[1]sCase %[2]s_case() const { return static_cast<%[1]sCase>(%[3]s.Number()); }",
		oneof.GoName, name, identifier(name))
	for _, field := range oneof.Fields {
		out.comment("  ", string(field.Comments.Leading))
		out.line("  const %s* %s() const;", n.qualifiedElement(field), identifier(field.Desc.Name()))
		out.line("  %s& mutable_%s();", n.qualifiedElement(field), field.Desc.Name())
	}
}
