package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"

	"github.com/coppice/coppice/events"
)

// codeFiles declare nothing else as a constant text.
var codeFiles = []string{"events/errors.go", "events/issues.go"}

func writeConstants(out output) error {
	out.line(`#pragma once

#include <cstddef>
#include <string_view>

/// The codes of the service's errors and issues. docs/protocol.md and docs/issues.md explain them.
namespace coppice::codes {`)
	for _, path := range codeFiles {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for _, code := range constantTexts(file) {
			out.line("inline constexpr std::string_view k%s = %q;", code, code)
		}
	}
	out.line("}  // namespace coppice::codes")

	out.line("\n/// What a writer must keep to.\nnamespace coppice::limits {")
	out.line("inline constexpr std::size_t kMaxBatchEvents = %d;", events.MaxBatchEvents)
	out.line("inline constexpr std::size_t kMaxBatchBytes = %d;", events.MaxBatchBytes)
	out.line("inline constexpr std::size_t kMaxNameBytes = %d;", events.MaxNameBytes)
	out.line("inline constexpr double kMaxCoordinate = %g;", events.MaxCoordinate)
	out.line("}  // namespace coppice::limits")
	return nil
}

func constantTexts(file *ast.File) (texts []string) {
	for node := range ast.Preorder(file) {
		spec, isValue := node.(*ast.ValueSpec)
		if !isValue || len(spec.Values) != 1 {
			continue
		}
		literal, isLiteral := spec.Values[0].(*ast.BasicLit)
		if !isLiteral {
			continue
		}
		text, err := strconv.Unquote(literal.Value)
		if err == nil {
			texts = append(texts, text)
		}
	}
	return texts
}
