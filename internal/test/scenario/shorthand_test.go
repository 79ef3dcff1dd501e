package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coppice/coppice/internal/wire/codec"
)

const (
	defaultLevel = "Forest"
	pines        = `{name: Foliage, class: InstancedFoliageActor, components: [{name: Pines, mesh: SM_Pine, kind: foliage, instances: %s}]}`
)

var (
	placeFields = []string{"at", "to", "center"}
	// componentEvents name Foliage/Pines unless they say otherwise.
	componentEvents = []string{"instance_removed", "instance_changed", "instance_added", "instances_cleared", "component_synced"}
	// unsaid are the fields that outputs leave out: all of some, and the usual values of others.
	unsaid = map[string]string{
		"level": defaultLevel, "actor": "Foliage", "component": "Pines", "mesh": "SM_Pine",
		"seq": "", "time": "", "shard": "", "batch_id": "", "undoes": "", "origin": "", "began": "", "mark": "", "message": "",
		"manifest": "", "saved_seq": "", "map": defaultLevel, "watches_clocks": "",
		"real_time_origin": "", "keeps_namesakes": "",
	}
)

// parse reads YAML in the scripts' shorthand into a message.
func parse(text string, into codec.Message) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return err
	}
	if len(document.Content) == 0 {
		return nil
	}
	return codec.JSON.Unmarshal([]byte(expand("", document.Content[0])), into)
}

// expand returns the JSON for the value of a field.
func expand(field string, n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return expandMapping(field, n)
	case n.Kind == yaml.SequenceNode:
		var items []string
		for _, item := range n.Content {
			if field == "instances" && item.Kind != yaml.MappingNode {
				items = append(items, `{"at":`+expand("at", item)+`}`)
			} else {
				items = append(items, expand("", item))
			}
		}
		return "[" + strings.Join(items, ",") + "]"
	case slices.Contains(placeFields, field) && n.Tag != "!!str":
		return "[" + expand("", n) + ",0,0]"
	case field == "extent":
		return fmt.Sprintf("[%[1]s,%[1]s,%[1]s]", n.Value)
	case n.Tag == "!!str":
		quoted, _ := json.Marshal(n.Value)
		return string(quoted)
	default:
		return n.Value
	}
}

func expandMapping(field string, n *yaml.Node) string {
	var names, members, actors []string
	for pair := range slices.Chunk(n.Content, 2) {
		switch name := pair[0].Value; name {
		case "pines":
			var actor yaml.Node
			_ = yaml.Unmarshal(fmt.Appendf(nil, pines, expand("instances", pair[1])), &actor) // It is JSON within a constant.
			actors = append(actors, expand("", actor.Content[0]))
		case "actors":
			for _, actor := range pair[1].Content {
				actors = append(actors, expand("", actor))
			}
		default:
			names, members = append(names, name), append(members, fmt.Sprintf("%q:%s", name, expand(name, pair[1])))
		}
	}
	if actors != nil {
		members = append(members, `"actors":[`+strings.Join(actors, ",")+`]`)
	}
	for _, name := range []string{"actor", "component"} {
		if slices.Contains(componentEvents, field) && !slices.Contains(names, name) {
			members = append(members, fmt.Sprintf("%q:%q", name, unsaid[name]))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

// fields writes a message in the shorthand, a field at a time.
func fields(m codec.Message) []string {
	data, err := codec.JSON.Marshal(m)
	var document yaml.Node
	if err == nil {
		err = yaml.Unmarshal(data, &document)
	}
	if err != nil {
		return []string{err.Error()}
	}
	return shortenMapping(document.Content[0])
}

func line(m codec.Message) string { return strings.Join(fields(m), ", ") + "\n" }

func lines[M codec.Message](list []M) string {
	var out strings.Builder
	for _, m := range list {
		out.WriteString(line(m))
	}
	return out.String()
}

func shortenMapping(n *yaml.Node) []string {
	var members []string
	for pair := range slices.Chunk(n.Content, 2) {
		if usual, ok := unsaid[pair[0].Value]; !ok || usual != "" && usual != pair[1].Value {
			members = append(members, pair[0].Value+": "+shorten(pair[0].Value, pair[1]))
		}
	}
	return members
}

func shorten(field string, n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "{" + strings.Join(shortenMapping(n), ", ") + "}"
	case yaml.SequenceNode:
		var items []string
		for _, item := range n.Content {
			items = append(items, shorten("", item))
		}
		if slices.Contains(placeFields, field) && slices.Equal(items[1:], []string{"0", "0"}) {
			return items[0]
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		return n.Value
	}
}
