package verbs

import (
	"runtime"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/wire/codec"
)

// Verb describes one of the protocol's verbs.
type Verb struct {
	Name, Summary string
	Scope         Scope
	handler
}

// Scope says what a verb's address may name.
type Scope int

// The scopes. A verb may have both.
const (
	OneWorld Scope = 1 << iota
	NoWorld
)

type handler struct {
	// Request and Reply are the verb's messages.
	Request, Reply protoreflect.MessageDescriptor
	answer         func(*call, Request) ([]byte, error)
}

var playVerbs = []Verb{
	{"append", "Store a batch of play", OneWorld, typed(writer("append"))},
	{"control", "Store a batch that changes the whole world", OneWorld, typed(writer("control"))},
	{"support", "Store a batch of support actions", OneWorld, typed(writer("support"))},
	{"decide", "Store a compactor's decision", OneWorld, typed((*call).decide)},
	{"stage", "Store a design or a manifest under its hash", OneWorld | NoWorld, typed((*call).stage)},
	{"fetch", "Get what is staged, or a packed state", OneWorld | NoWorld, typed((*call).fetch)},
	{"state", "Get what differs from the design", OneWorld, paged((*call).state)},
	{"read", "Read history, or wait for more", OneWorld, paged((*call).read)},
	{"find", "Search history by a filter", OneWorld, paged((*call).find)},
	{"story", "Get one instance's or actor's history", OneWorld, paged((*call).story)},
	{"rollback", "Preview or apply a rollback, or an undo", OneWorld, typed((*call).rollback)},
	{"slots", "List a world's slots", OneWorld, paged((*call).slots)},
	{"worlds", "List the worlds", NoWorld, paged((*call).worlds)},
}

// Verbs lists every verb, in the order of their names.
func Verbs() []Verb {
	all := slices.Concat(playVerbs, analyticsVerbs, upkeepVerbs, clusterVerbs)
	slices.SortFunc(all, func(a, b Verb) int { return strings.Compare(a.Name, b.Name) })
	return all
}

var verbsByName = sync.OnceValue(func() map[string]Verb {
	named := map[string]Verb{}
	for _, v := range Verbs() {
		named[v.Name] = v
	}
	return named
})

type message[T any] interface {
	*T
	codec.Message
}

func typed[T, U any, In message[T], Out message[U]](answer func(*call, In) (Out, error)) handler {
	return handler{In(nil).ProtoReflect().Descriptor(), Out(nil).ProtoReflect().Descriptor(), func(c *call, r Request) ([]byte, error) {
		in, lender := In(new(T)), codec.NewLender()
		defer lender.Close()
		if err := decode(lender, r, in); err != nil {
			return nil, err
		}
		out, err := answer(c, in)
		if err != nil {
			return nil, err
		}
		return r.Format.Marshal(out)
	}}
}

// decoders bounds how many large bodies are decoded at once. One of empty events takes a hundred times its size.
var decoders = make(chan struct{}, runtime.GOMAXPROCS(0))

func decode(lender *codec.Lender, r Request, into codec.Message) error {
	const largeBody = 64 << 10
	if len(r.Body) > largeBody {
		decoders <- struct{}{}
		defer func() { <-decoders }()
	}
	return lender.Unmarshal(r.Format, r.Body, into)
}

// paged is for a verb that only reads: it asks again for less if the answer outgrows a message.
func paged[T, U any, In message[T], Out message[U]](answer func(*call, In) (Out, error)) handler {
	h := typed(answer)
	once := h.answer
	h.answer = func(c *call, r Request) ([]byte, error) {
		if c.budget = protobufPageBytes; r.Format == codec.JSON {
			c.budget = jsonPageBytes
		}
		for {
			reply, err := once(c, r)
			if c.budget /= 4; err != nil || len(reply) <= maxReplyBytes || c.budget == 0 {
				return reply, err
			}
		}
	}
	return h
}
