package httpapi

import (
	"encoding/json"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
)

type document struct {
	OpenAPI    string                          `json:"openapi"`
	Info       info                            `json:"info"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components components                      `json:"components"`
	Security   []map[string][]string           `json:"security"`
}

type info struct {
	Title   string `json:"title"`
	Version string `json:"version"`
}

type components struct {
	Schemas schemas           `json:"schemas"`
	Schemes map[string]scheme `json:"securitySchemes"`
}

type scheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

type operation struct {
	ID         string          `json:"operationId"`
	Summary    string          `json:"summary"`
	Parameters []parameter     `json:"parameters,omitempty"`
	Request    *body           `json:"requestBody,omitempty"`
	Responses  map[string]body `json:"responses"`
}

type parameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description"`
	Required    bool    `json:"required,omitempty"`
	Schema      *schema `json:"schema"`
}

type body struct {
	Description string           `json:"description"`
	Content     map[string]media `json:"content"`
}

type media struct {
	Schema *schema `json:"schema"`
}

// Description returns the API in OpenAPI 3.0, made from the verbs and their messages.
var Description = sync.OnceValue(func() []byte {
	all, text := schemas{}, &schema{Type: "string"}
	bodyOf := func(m protoreflect.MessageDescriptor) body {
		return body{"A " + string(m.Name()), map[string]media{
			string(codec.JSON): {all.ofMessage(m)}, string(codec.Protobuf): {&schema{Type: "string", Format: "binary"}},
		}}
	}
	failure := bodyOf(new(events.Failure).ProtoReflect().Descriptor())
	world := parameter{"world", "path", "The world's name", true, text}
	paths := map[string]map[string]operation{"/v1/worlds/{world}/watch": {"get": {
		ID: "watch", Summary: "Follow a world's events as server-sent events, each an Event with its seq as id",
		Parameters: []parameter{
			world,
			{"after", "query", "The seq to start after; the present by default", false, text},
			{"epoch", "query", "The epoch that goes with after, so that a restore since then is told", false, text},
			{"level", "query", "Only these levels' events, and those of the whole world", false, &schema{Type: "array", Items: text}},
			{"Last-Event-ID", "header", "Takes the place of after", false, text},
		},
		Responses: map[string]body{"200": {"The stream", map[string]media{"text/event-stream": {text}}}, "default": failure},
	}}}
	for _, verb := range verbs.Verbs() {
		op := operation{ID: verb.Name, Summary: verb.Summary, Request: new(bodyOf(verb.Request)), Responses: map[string]body{"200": bodyOf(verb.Reply), "default": failure}}
		name := bus.NoWorld
		if verb.Scope&verbs.OneWorld != 0 {
			name, op.Parameters = "{world}", []parameter{world}
		}
		paths["/v1/worlds/"+name+"/"+verb.Name] = map[string]operation{"post": op}
	}
	whole := document{
		"3.0.3", info{"Coppice", "1"}, paths, components{all, map[string]scheme{"secret": {"http", "bearer"}}},
		[]map[string][]string{{"secret": {}}, {}}, // A service without an access file asks for none.
	}
	data, _ := json.MarshalIndent(whole, "", "  ") // It holds only text, lists and maps.
	return append(data, '\n')
})
