// Package word writes a message as one word of the drivers' protocol, and reads it back.
package word

import (
	"encoding/hex"

	"google.golang.org/protobuf/proto"
)

// None stands for an empty message, and for a call or a field that is left out.
const None = "-"

// Of returns a message's word. The message's texts must be UTF-8, as are those of any that was parsed.
func Of(message proto.Message) string {
	data, err := proto.Marshal(message)
	if err != nil {
		panic(err)
	}
	if len(data) == 0 {
		return None
	}
	return hex.EncodeToString(data)
}

// Parse fills a message from its word.
func Parse(word string, into proto.Message) error {
	if word == None {
		return nil
	}
	data, err := hex.DecodeString(word)
	if err != nil {
		return err
	}
	return proto.Unmarshal(data, into)
}
