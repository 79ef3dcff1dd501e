package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"

	"github.com/coppice/coppice/events"
)

func writeLimits(plugin *protogen.Plugin) error {
	// Two of them aren't exported.
	limits, err := literalsIn("events/limits.go")
	out := newFile(plugin, "Limits.g.cs", "Coppice.Wire")
	out.member("The limits of events/limits.go that the client checks by itself.")
	out.open("internal static class Limits")
	out.line("public const int BatchEvents = %d;", events.MaxBatchEvents)
	out.line("public const int BatchBytes = %d;", events.MaxBatchBytes)
	out.line("public const int NameBytes = %d;", events.MaxNameBytes)
	out.line("public const int WorldNameBytes = %s;", limits["maxWorldNameBytes"])
	out.line("public const int ValueBytes = %s;", limits["maxValueBytes"])
	out.line("public const double Coordinate = %g;", events.MaxCoordinate)
	out.close()
	out.close()
	return err
}

func writeCodes(plugin *protogen.Plugin) error {
	out := newFile(plugin, "Codes.g.cs", "Coppice")
	out.member(`The codes of a CoppiceException. docs/protocol.md explains the service's under "Errors".`)
	ofErrors := writeTexts(out, "public static partial class ErrorCode", "events/errors.go")
	out.member("The codes of issues. docs/issues.md gives each one's cause and remedy.")
	ofIssues := writeTexts(out, "public static class IssueCode", "events/issues.go")
	out.close()
	return errors.Join(ofErrors, ofIssues)
}

// writeTexts writes a class with the text constants of a Go file, each named as it is spelled on the wire.
func writeTexts(out *file, class, path string) error {
	literals, err := literalsIn(path)
	out.open("%s", class)
	for _, quoted := range slices.Sorted(maps.Values(literals)) {
		out.line("public const string %s = %s;", strings.Trim(quoted, `"`), quoted)
	}
	out.close()
	return err
}

// literalsIn returns the source text of each constant in a Go file that is a plain literal, by its name.
func literalsIn(path string) (map[string]string, error) {
	source, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	if err != nil {
		return nil, err
	}
	literals := map[string]string{}
	for node := range ast.Preorder(source) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
				literals[spec.Names[0].Name] = literal.Value
			}
		}
	}
	return literals, nil
}
