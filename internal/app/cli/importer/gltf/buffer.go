package gltf

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/coppice/coppice/internal/app/cli/importer/scene"
)

// scheme also takes in a drive's letter.
var scheme = regexp.MustCompile(`^(?:[a-zA-Z][a-zA-Z0-9+.-]*:|[/\\]{2})`)

// storage is where a buffer's bytes are. A file is read only if instances need it: most hold only geometry.
type storage struct {
	file    string
	content []byte
	size    int64
}

// findBuffers refuses a file that lacks any of its buffers, since its export is then incomplete.
func (r *reader) findBuffers(chunk []byte) error {
	for i, b := range r.Buffers {
		// With meshopt, a buffer may stand for what its views would unpack to.
		if b == nil || b.URI == "" && len(b.Extensions) > 0 {
			continue
		}
		if err := checkIntegers(b.ByteLength); err != nil {
			return refuse("buffers[%d] %v; %s", i, err, again)
		}
		s, err := r.find(b.URI, chunk)
		if err != nil {
			return refuse("buffers[%d]: %v", i, err)
		}
		if integer(s.size) < b.ByteLength {
			return refuse("buffers[%d]: %s is cut short, with %d of %v bytes; copy or export it again",
				i, s.describe(), s.size, b.ByteLength)
		}
		r.storage[b] = s
		chunk = nil // Only the first buffer can be the chunk.
	}
	return nil
}

func (s *storage) describe() string {
	if s.file == "" {
		return "its data"
	}
	return fmt.Sprintf("%.200q", s.file)
}

func (r *reader) find(uri string, chunk []byte) (*storage, error) {
	switch {
	case uri == "" && chunk == nil:
		return nil, errors.New("it has no uri, and there is no binary chunk for it; " + again)
	case uri == "":
		return &storage{content: chunk, size: int64(len(chunk))}, nil
	case strings.HasPrefix(strings.ToLower(uri), "data:"):
		return embedded(uri)
	case scheme.MatchString(uri):
		return nil, fmt.Errorf("%.200q is never fetched; "+
			"put the buffer beside the file and name it there, or export a .glb", uri)
	}
	// Not every exporter escapes its names, and those of Windows may write backslashes.
	name, err := url.PathUnescape(uri)
	if err != nil {
		name = uri
	}
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if r.files[name] == nil {
		size, err := r.Folder.Size(name)
		if err == nil && size <= scene.MaxPointerBytes {
			// Otherwise a pointer of Git LFS would pass for a buffer that is cut short.
			_, err = r.Folder.Read(name)
		}
		if err != nil {
			return nil, fmt.Errorf("%.200q %w", name, err)
		}
		r.files[name] = &storage{file: name, size: size}
	}
	return r.files[name], nil
}

func embedded(uri string) (*storage, error) {
	_, encoded, found := strings.Cut(uri, ";base64,")
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !found || err != nil {
		return nil, errors.New("its data URI is not whole base64; " + again)
	}
	return &storage{content: content, size: int64(len(content))}, nil
}

// view returns the bytes of a buffer view. Like those below it, its error follows the name of what refers to it.
func (r *reader) view(index *integer) (content []byte, stride integer, err error) {
	v, err := lookUp(r.BufferViews, "bufferViews", index)
	if err != nil {
		return nil, 0, err
	}
	content, err = r.viewContent(v)
	if err != nil {
		return nil, 0, fmt.Errorf("is in bufferViews[%v], which %w", *index, err)
	}
	return content, v.ByteStride, nil
}

func (r *reader) viewContent(v *bufferView) ([]byte, error) {
	if v.Extensions["EXT_meshopt_compression"] != nil || v.Extensions["KHR_meshopt_compression"] != nil {
		return nil, errors.New("is compressed with meshopt; turn the compression off")
	}
	if err := checkIntegers(v.ByteOffset, v.ByteLength, v.ByteStride); err != nil {
		return nil, err
	}
	b, err := lookUp(r.Buffers, "buffers", v.Buffer)
	if err != nil {
		return nil, err
	}
	s := r.storage[b]
	if s == nil {
		return nil, fmt.Errorf("is in buffers[%v], which has no data", *v.Buffer)
	}
	if s.content == nil && s.file != "" {
		s.content, err = r.Folder.Read(s.file)
		if err != nil {
			return nil, fmt.Errorf("needs %s, which %w", s.describe(), err)
		}
		r.CountBytes(len(s.content))
	}
	end := v.ByteOffset + v.ByteLength
	if held := min(b.ByteLength, integer(len(s.content))); end > held {
		return nil, fmt.Errorf("ends at byte %v of a buffer of %v", end, held)
	}
	return s.content[int(v.ByteOffset):int(end)], nil
}
