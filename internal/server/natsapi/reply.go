package natsapi

import (
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/wire/codec"
)

// isInbox reports whether a subject may be replied to. NATS doesn't check a reply subject against its sender's
// permissions, so answering anywhere else would let a sender publish with ours.
func isInbox(subject string) bool {
	return strings.HasPrefix(subject, "_INBOX") || strings.HasPrefix(subject, "_R_.")
}

// protobufHeader is shared by all replies, and never changed. A successful reply in JSON has no header.
var protobufHeader = nats.Header{"Content-Type": {string(codec.Protobuf)}}

// reply sends a request its answer or, if that is not nil, its failure.
func (s *Server) reply(to *nats.Msg, format codec.Format, answer []byte, failure *events.Error) {
	if to.Reply == "" {
		if failure != nil {
			s.log.Warn("refused a message whose sender won't hear of it; send it as a request",
				"subject", to.Subject, "cause", verbs.Printable(failure))
		}
		return
	}
	var err error
	if failure != nil {
		err = s.publishFailure(to.Reply, format, verbs.Printable(failure))
	} else {
		err = s.publishAnswer(to.Reply, format, answer)
	}
	if err != nil {
		s.log.Warn("cannot reply; the sender will ask again", "subject", to.Subject, "cause", err)
	}
}

func (s *Server) publishAnswer(inbox string, format codec.Format, answer []byte) error {
	reply := &nats.Msg{Subject: inbox, Data: answer}
	if format == codec.Protobuf {
		reply.Header = protobufHeader
	}
	return s.conn.PublishMsg(reply)
}

// publishFailure puts a failure in the body, and also in the headers that NATS's own tools show.
func (s *Server) publishFailure(inbox string, format codec.Format, failure *events.Error) error {
	body, err := format.Marshal(&events.Failure{Error: failure})
	if err != nil {
		return err
	}
	header := nats.Header{
		"Content-Type":        {string(format)},
		micro.ErrorHeader:     {failure.Message},
		micro.ErrorCodeHeader: {fmt.Sprint(verbs.Status(failure))},
	}
	return s.conn.PublishMsg(&nats.Msg{Subject: inbox, Header: header, Data: body})
}
