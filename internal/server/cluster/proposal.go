package cluster

import (
	"bytes"
	"errors"

	"github.com/coppice/coppice/internal/wire/stored"
)

// A message in a partition's stream is the text of magic, one byte of semantics, and a stored.Proposal. Each entry of
// that is a stored.Proposed: a write, a blob, or the hashes of the pages that a larger entry was cut into.
const (
	magic = "coppice"
	// semantics must rise with any change to what a write is decided as, so that an older follower halts rather than
	// builds another log. It rises once for a release. See semantics.go.
	semantics = 2

	// proposalBytes leaves room in a NATS message for the headers that JetStream adds.
	proposalBytes = 900 << 10
	// pieceBytes is how much of a large entry goes in one page, which leaves room for the page's own framing.
	pieceBytes = proposalBytes - 1<<10
	// saltBytes of random text begin each page. Pages are stored by hash and dropped after use, so two entries must
	// never share one.
	saltBytes = 16
)

var errForeignMessage = errors.New("the message is not a proposal")

func encodeProposal(proposal *stored.Proposal) ([]byte, error) {
	data := make([]byte, len(magic)+1+proposal.SizeVT())
	copy(data, magic)
	data[len(magic)] = semantics
	_, err := proposal.MarshalToSizedBufferVT(data) // It fills the buffer from the end.
	return data, err
}

// semanticsOf returns a message's version, or 0 if no node sent it.
func semanticsOf(data []byte) byte {
	data, ours := bytes.CutPrefix(data, []byte(magic))
	if !ours || len(data) == 0 {
		return 0
	}
	return max(data[0], firstSemantics)
}

// decodeProposal fails with errForeignMessage. The caller must have looked at the message's version.
func decodeProposal(data []byte) (*stored.Proposal, error) {
	if semanticsOf(data) == 0 {
		return nil, errForeignMessage
	}
	proposal := new(stored.Proposal)
	if err := proposal.UnmarshalVT(data[len(magic)+1:]); err != nil {
		return nil, errForeignMessage
	}
	return proposal, nil
}

// senderOf returns a proposal without entries, which only says who waits for a message.
func senderOf(data []byte) *stored.Proposal {
	proposal, _ := decodeProposal(data) // Nobody waits for one that can't be read.
	return &stored.Proposal{Proposer: proposal.GetProposer(), Number: proposal.GetNumber()}
}
