package backup

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

// place is where backups are kept. Names have slashes, and begin at its root. Every method returns when ctx ends.
type place interface {
	// put stores a body under a new name. The name appears only with all of the body.
	put(ctx context.Context, name string, content body) error
	get(ctx context.Context, name string) (io.ReadCloser, error)
	// list returns what is directly in a folder, in any order. One that isn't there is empty.
	list(ctx context.Context, dir string) ([]listed, error)
	// remove deletes some of a folder's files, and the folder if that empties it.
	remove(ctx context.Context, dir string, names []string) error
	// describe returns a name as a user would type it.
	describe(name string) string
	close()
}

// body is the content of a file.
type body struct {
	io.Reader
	// bytes is its size if isExact is set, and otherwise a size that it is unlikely to pass.
	bytes   int64
	isExact bool
}

// listed is a file or a folder.
type listed struct {
	name  string
	bytes int64
}

// IsPlace reports whether a command's argument names a place, rather than the file of one backup.
func IsPlace(argument string) bool {
	info, err := os.Stat(argument)
	return strings.Contains(argument, "://") || err == nil && info.IsDir()
}

// openPlace asks nothing of the place yet.
func openPlace(address string) (place, error) {
	scheme, rest, isURL := strings.Cut(address, "://")
	switch {
	case !isURL:
		return folder(address), nil
	case scheme == "s3":
		return openBucket(rest)
	default:
		return nil, fmt.Errorf("backups can't be kept at %s://; name a folder, or s3://BUCKET/PREFIX "+
			"with any other server's URL in AWS_ENDPOINT_URL", scheme)
	}
}
