package gltf

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/coppice/coppice/internal/base/source"
)

// Magic is how a GLB file starts.
const Magic = "glTF"

// A GLB is a header of magic, version and length, and then chunks that each start with their length and type.
const (
	headerBytes      = 12
	chunkHeaderBytes = 8
	jsonChunk        = "JSON"
	binaryChunk      = "BIN\x00"
)

// unpack returns a file's JSON, and the binary chunk if it is a GLB that has one.
func unpack(content []byte) (text, chunk []byte, err error) {
	if !bytes.HasPrefix(content, []byte(Magic)) {
		return content, nil, nil
	}
	if len(content) < headerBytes {
		return nil, nil, refuse("the file is cut short within its header; copy or export it again")
	}
	version := binary.LittleEndian.Uint32(content[4:])
	length := int64(binary.LittleEndian.Uint32(content[8:]))
	switch {
	case version != 2:
		return nil, nil, refuse("this is GLB version %d; export it as glTF 2.0", version)
	case length > int64(len(content)):
		return nil, nil, refuse("the file is cut short, at byte %d of %d; copy or export it again",
			len(content), length)
	case length < int64(len(content)):
		return nil, nil, refuse("the file has %d bytes, but its header says %d; "+
			"was it changed as text, as by Git's line endings? Copy or export it again", len(content), length)
	}
	chunks := map[string][]byte{}
	for rest := content[headerBytes:]; len(rest) > 0; {
		if len(rest) < chunkHeaderBytes || int64(binary.LittleEndian.Uint32(rest)) > int64(len(rest)-chunkHeaderBytes) {
			return nil, nil, refuse("the chunk at byte %d runs past the end of the file; %s",
				len(content)-len(rest), again)
		}
		end := chunkHeaderBytes + int(binary.LittleEndian.Uint32(rest))
		kind := string(rest[4:chunkHeaderBytes])
		if chunks[kind] == nil && (kind == jsonChunk || kind == binaryChunk) {
			chunks[kind] = rest[chunkHeaderBytes:end]
		}
		rest = rest[end:]
	}
	if chunks[jsonChunk] == nil {
		return nil, nil, refuse("the file has no JSON chunk; %s", again)
	}
	// Some exporters pad it with zeros instead of spaces.
	return bytes.TrimRight(chunks[jsonChunk], "\x00"), chunks[binaryChunk], nil
}

func parse(text string) (*document, error) {
	d := new(document)
	err := json.Unmarshal([]byte(text), d)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if strings.HasPrefix(syntax.Error(), "unexpected end") {
			return nil, positionAt(text, len(text)).Errorf("the JSON ends too early; was the file cut short?")
		}
		return nil, positionAt(text, int(syntax.Offset)-1).Errorf("malformed JSON: %v; %s", syntax, again)
	}
	switch mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err); {
	case d.Asset.Version != "" && !strings.HasPrefix(d.Asset.Version, "2."):
		return nil, refuse("this is glTF %.20q; export it as glTF 2.0", d.Asset.Version)
	case mismatched && mismatch.Field != "":
		return nil, positionAt(text, int(mismatch.Offset)-1).Errorf("%s: expected %s, found %.40s; %s",
			strings.ToLower(mismatch.Field), describe(mismatch.Type), mismatch.Value, again)
	case err != nil || d.Asset.Version == "":
		return nil, refuse("this JSON has no asset.version, so it isn't glTF; if it is a design, name it .json")
	}
	return d, nil
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Float64:
		return "a number"
	case reflect.String:
		return "a text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

func positionAt(text string, offset int) source.Position {
	before := text[:min(max(offset, 0), len(text))]
	lastLine := before[strings.LastIndexByte(before, '\n')+1:]
	return source.Position{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(lastLine) + 1}
}
