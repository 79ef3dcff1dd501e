package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Admit implements [verbs.Answerer].
// A node that is cut off refuses at once, so that the sender's next try can reach another.
func (n *Node) Admit(r verbs.Request) *events.Error {
	if n.contact.cutOff.Load() {
		return errCutOff
	}
	return n.gate.Admit(r, n.config.Telemetry)
}

// Answer implements [verbs.Answerer].
func (n *Node) Answer(ctx context.Context, r verbs.Request) ([]byte, *events.Error) {
	defer n.gate.Leave(r)
	switch {
	case r.Verb == borrowVerb || r.Verb == owedVerb:
		return nil, events.Errorf(events.NotFound, "there is no verb %q", r.Verb)
	case r.Verb == "backup":
		return n.backup(ctx, r)
	case r.World == bus.NoWorld && r.Verb == "worlds":
		return answer(r, func(in *events.WorldsRequest) (*events.WorldList, error) { return n.worlds(ctx, in) })
	case r.World == bus.NoWorld && r.Verb == "audit":
		return answer(r, func(in *events.AuditRequest) (*events.ActionList, error) { return n.audit(ctx, in) })
	case r.World == bus.NoWorld && r.Verb == "cluster":
		return answer(r, func(in *events.ClusterRequest) (*events.Cluster, error) { return n.status(ctx, in) })
	}
	return n.ask(ctx, store.PartitionOf(r.World, n.partitions), r)
}

// answer is for a verb that the node answers itself.
func answer[T any, In interface {
	*T
	codec.Message
}, Out codec.Message](r verbs.Request, verb func(In) (Out, error)) ([]byte, *events.Error) {
	in := In(new(T))
	if err := r.Format.Unmarshal(r.Body, in); err != nil {
		return nil, asFailure(err)
	}
	out, err := verb(in)
	if err != nil {
		return nil, asFailure(err)
	}
	body, err := r.Format.Marshal(out)
	return body, asFailure(err)
}

func asFailure(err error) *events.Error {
	if failure, ok := errors.AsType[*events.Error](err); ok || err == nil {
		return failure
	}
	return events.Errorf(events.Unavailable, "the node could not finish the request; send it again")
}

// backup keeps to one node's copy, since pages and marks are places in its file.
func (n *Node) backup(ctx context.Context, r verbs.Request) ([]byte, *events.Error) {
	var request events.BackupRequest
	if err := r.Format.Unmarshal(r.Body, &request); err != nil {
		return nil, asFailure(err)
	}
	p := int(request.Partition)
	if r.World != bus.NoWorld {
		p = store.PartitionOf(r.World, n.partitions)
	} else if p >= n.partitions {
		return nil, events.Errorf(events.Invalid, "partition: the cluster's are 0 to %d", n.partitions-1)
	}
	id, _, _ := strings.Cut(cmp.Or(request.Page, request.Since), "-")
	if id == "" {
		return n.ask(ctx, p, r)
	}
	if events.CheckWorld(strings.ToLower(id)) != nil {
		return nil, events.Errorf(events.Invalid, "that page or mark is not of a backup")
	}
	reply, failure := n.forward(ctx, n.subject("store", id), r)
	if failure == errNobody {
		failure = events.Errorf(events.NotFound,
			"the node that this backup goes on from doesn't serve partition %d now; make a whole backup", p)
	}
	return reply, failure
}

// ask has a follower of a partition answer.
func (n *Node) ask(ctx context.Context, p int, r verbs.Request) ([]byte, *events.Error) {
	f := n.followers[p]
	if f != nil && f.progress.isServing() {
		return f.answer(ctx, r)
	}
	reply, failure := n.forward(ctx, n.subject("partition", fmt.Sprint(p)), r)
	if failure != errNobody {
		return reply, failure
	}
	why := ""
	if f != nil {
		if trouble := f.progress.report(p).Follower.Trouble; trouble != "" {
			why = fmt.Sprintf(" (%s: %s)", n.options.Node, trouble)
		}
	}
	return nil, events.Errorf(events.Unavailable,
		"no node serves partition %d%s; send the request again, and see `coppice cluster`", p, why)
}

var errNobody = events.Errorf(events.Unavailable, "no node answers")

// forwardPatience is how long another node gets for a verb. One that dies says nothing, and writers must not wait long
// for that. The verbs that can be held are so for a minute at most, and the others may replay a whole log.
func forwardPatience(verb string) time.Duration {
	switch verb {
	case "append", "decide":
		return 5 * time.Second
	case "read", "worlds", "state", borrowVerb, owedVerb:
		return 65 * time.Second
	default:
		return 5 * time.Minute
	}
}

// forward passes a request to one of the nodes that listen on a subject. It fails with errNobody if none does.
func (n *Node) forward(ctx context.Context, subject string, r verbs.Request) ([]byte, *events.Error) {
	if len(r.Body) > events.MaxBatchBytes {
		return nil, verbs.TooLarge(r)
	}
	request := &stored.Forward{
		World:  r.World,
		Verb:   r.Verb,
		Format: string(r.Format),
		Body:   r.Body,
		User:   r.User,
		// These are cut so that the largest body still fits a message.
		Traceparent: fmt.Sprintf("%.100s", r.Trace.Parent),
		Tracestate:  fmt.Sprintf("%.512s", r.Trace.State),
	}
	data, err := request.MarshalVT()
	if err != nil {
		return nil, asFailure(err)
	}

	ctx, cancel := context.WithTimeout(ctx, forwardPatience(r.Verb))
	defer cancel()
	msg, err := n.conn.RequestWithContext(ctx, subject, data)
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, errNobody
	}
	var reply stored.Forwarded
	if err == nil {
		err = reply.UnmarshalVT(msg.Data)
	}
	if err != nil {
		return nil, events.Errorf(events.Unavailable, "the node that took the request has not answered; send it again")
	}
	return reply.Body, reply.Failure
}
