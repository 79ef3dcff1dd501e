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
#include "coppice/value.h"

namespace coppice::events {
`)
	for _, message := range s.messages {
		out.line("struct %s;", nameOf(message))
	}
	for _, choice := range s.choices {
		declareChoice(out, choice)
	}
	for _, message := range s.messages {
		declareMessage(out, message)
	}
	out.line("\n}  // namespace coppice::events")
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

func declareMessage(out output, message *protogen.Message) {
	out.line("")
	out.comment("", string(message.Comments.Leading))
	out.line("struct %s {", nameOf(message))
	for _, field := range message.Fields {
		if !isAlternative(field) {
			out.comment("  ", string(field.Comments.Leading))
			out.line("  %s %s{};", fieldType(field), identifier(field.Desc.Name()))
		}
	}
	for _, oneof := range oneofsOf(message) {
		declareOneof(out, oneof)
	}
	out.line(`
  void WriteTo(detail::Writer& out) const;
  void ReadFrom(detail::Reader& in);
};`)
}

func declareOneof(out output, oneof *protogen.Oneof) {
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
		out.line("  const %s* %s() const;", elementType(field), identifier(field.Desc.Name()))
		out.line("  %s& mutable_%s();", elementType(field), field.Desc.Name())
	}
}
