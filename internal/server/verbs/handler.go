package verbs

import (
	"runtime"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/wire/codec"
)

const (
	// maxReplyBytes leaves room for headers in a NATS message.
	maxReplyBytes = 1<<20 - 4<<10
	// A page stops soon after so many bytes of protobuf. JSON takes about three times as many.
	protobufPageBytes = 640 << 10
	jsonPageBytes     = 240 << 10
	// largeBodyBytes is the size past which a body waits for one of the decoders.
	largeBodyBytes = 64 << 10
)

// handler answers one verb, from the bytes of a request to the bytes of its reply.
type handler struct {
	// Request and Reply are the verb's messages.
	Request, Reply protoreflect.MessageDescriptor
	answer         func(*call, Request) ([]byte, error)
}

// message is a pointer to a generated struct T, which lets generic code make a new one.
type message[T any] interface {
	*T
	codec.Message
}

// typed makes a handler of a function from one message to another.
//
// The request is decoded into an arena, which is given back once the reply is encoded. So the reply may point into the
// request, but whatever outlives the call must copy what it keeps.
func typed[T, U any, In message[T], Out message[U]](answer func(*call, In) (Out, error)) handler {
	return encoding(func(c *call, in In, format codec.Format) ([]byte, error) {
		out, err := answer(c, in)
		if err != nil {
			return nil, err
		}
		return format.Marshal(out)
	}, Out(nil))
}

// encoding is typed for a function that encodes its reply itself, as a message of reply's type.
func encoding[T any, In message[T]](answer func(*call, In, codec.Format) ([]byte, error), reply codec.Message) handler {
	return handler{
		Request: In(nil).ProtoReflect().Descriptor(),
		Reply:   reply.ProtoReflect().Descriptor(),
		answer: func(c *call, r Request) ([]byte, error) {
			arena := codec.NewArena()
			defer arena.Release()
			in := In(new(T))
			if err := decode(arena, r, in); err != nil {
				return nil, err
			}
			return answer(c, in, r.Format)
		},
	}
}

// decoders is a semaphore that bounds how many large bodies are decoded at once.
// A body of empty events takes a hundred times its size in memory.
var decoders = make(chan struct{}, runtime.GOMAXPROCS(0))

func decode(arena *codec.Arena, r Request, into codec.Message) error {
	if len(r.Body) > largeBodyBytes {
		decoders <- struct{}{}
		defer func() { <-decoders }()
	}
	return arena.Unmarshal(r.Format, r.Body, into)
}

// paged is typed for a verb that answers in pages.
func paged[T, U any, In message[T], Out message[U]](answer func(*call, In) (Out, error)) handler {
	return inPages(typed(answer))
}

// inPages gives a handler's calls a budget. That only estimates a page's size, so a reply that outgrows a message is
// made again with a quarter of the budget. So is one during which the world was restored, with the same budget. The
// verb must therefore only read.
func inPages(h handler) handler {
	attempt := h.answer
	h.answer = func(c *call, r Request) ([]byte, error) {
		c.budget = protobufPageBytes
		if r.Format == codec.JSON {
			c.budget = jsonPageBytes
		}
		for {
			c.edition = c.store.Edition(c.world)
			reply, err := attempt(c, r)
			if c.edition.Check() != nil {
				continue
			}
			if err != nil || len(reply) <= maxReplyBytes {
				return reply, err
			}
			c.budget /= 4
			if c.budget == 0 {
				return reply, nil // Service.Answer refuses it as too large.
			}
		}
	}
	return h
}
