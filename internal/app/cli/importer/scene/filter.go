package scene

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Filter narrows a scene to some of its meshes and nodes. The zero Filter takes everything.
type Filter struct {
	OnlyMeshes, NotMeshes []*Pattern
	OnlyNodes, NotNodes   []*Pattern
}

// Pattern is a name in which * stands for any text.
// It matches a name in either Unicode form, since a typist can't see which one a file has.
type Pattern struct {
	// Flag is how the user gave it, such as --only-mesh "Pine*".
	Flag       string
	expression *regexp.Regexp
}

// ParsePatterns reads the values of a flag. Only * is special, since engines put brackets in names.
func ParsePatterns(flag string, texts []string) ([]*Pattern, error) {
	var patterns []*Pattern
	for _, text := range texts {
		quoted := strings.ReplaceAll(regexp.QuoteMeta(norm.NFC.String(text)), `\*`, ".*")
		expression, err := regexp.Compile("(?s)^" + quoted + "$")
		if err != nil || text == "" {
			return nil, fmt.Errorf("%s %q is not a name; give one, with * for any text", flag, text)
		}
		patterns = append(patterns, &Pattern{Flag: fmt.Sprintf("%s %q", flag, text), expression: expression})
	}
	return patterns, nil
}

// Branch is what the filter says of a node, given the nodes above it. The zero Branch is above all nodes.
type Branch struct{ chosen, barred bool }

// Enter returns the branch of a node, which a pattern may match by its name or by its path.
func (b *Builder) Enter(parent Branch, name, nodePath string) Branch {
	chosen := b.match(b.OnlyNodes, name, nodePath)
	barred := b.match(b.NotNodes, name, nodePath)
	return Branch{chosen: parent.chosen || chosen, barred: parent.barred || barred}
}

// TakesNode reports whether the filter takes a node, whatever it shows. If not, it counts it as left out.
func (b *Builder) TakesNode(node Node, what string) bool {
	return b.takesUnless(b.flagAgainst(node.Branch), what, 1)
}

// Takes is TakesNode for a node that shows count of a mesh or an instanced scene.
// A pattern may match a resource by its path, or by its file's name with or without the extension.
func (b *Builder) Takes(node Node, resource, what string, count int) bool {
	names := []string{resource}
	if strings.Contains(resource, "/") {
		file := path.Base(resource)
		names = append(names, file, strings.TrimSuffix(file, path.Ext(file)))
	}
	chosen := b.match(b.OnlyMeshes, names...)
	barred := b.match(b.NotMeshes, names...)
	flag := b.flagAgainst(node.Branch)
	switch {
	case flag != "":
	case barred:
		flag = "--not-mesh"
	case len(b.OnlyMeshes) > 0 && !chosen:
		flag = "--only-mesh"
	}
	return b.takesUnless(flag, what, count)
}

func (b *Builder) flagAgainst(branch Branch) string {
	switch {
	case branch.barred:
		return "--not-node"
	case len(b.OnlyNodes) > 0 && !branch.chosen:
		return "--only-node"
	}
	return ""
}

func (b *Builder) takesUnless(flag, what string, count int) bool {
	if flag != "" {
		b.LeaveOut(what+" by "+flag, count)
	}
	return flag == ""
}

// match tries every pattern, so that the summary knows which of them are of any use.
func (b *Builder) match(patterns []*Pattern, names ...string) bool {
	found := false
	for _, pattern := range patterns {
		for _, name := range names {
			if pattern.expression.MatchString(norm.NFC.String(name)) {
				b.summary.Matched[pattern] = true
				found = true
			}
		}
	}
	return found
}
