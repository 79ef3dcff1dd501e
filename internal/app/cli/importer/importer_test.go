package importer_test

import (
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/base/source"
)

// file gives its text a byte at a time, so that no reader can count on a full buffer.
func file(name, text string) importer.File {
	return importer.File{Name: name, Content: iotest.OneByteReader(strings.NewReader(text))}
}

func wantMessage(t *testing.T, got proto.Message, err error, wantJSON string, options ...cmp.Option) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	want := got.ProtoReflect().New().Interface()
	if err := protojson.Unmarshal([]byte(wantJSON), want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, append(options, protocmp.Transform())...); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// wantRefusal takes the start of the error, and after a "…" something further on in it.
func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	start, further, _ := strings.Cut(want, "…")
	if _, located := errors.AsType[*source.Error](err); !located || !strings.HasPrefix(err.Error(), start) || !strings.Contains(err.Error(), further) {
		t.Errorf("got error %v\nwant %s", err, want)
	}
}
