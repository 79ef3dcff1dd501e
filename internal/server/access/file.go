package access

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/source"
)

const (
	format = 1
	// minSecretBytes keeps a secret from being guessed, since nothing else slows a guesser down.
	minSecretBytes = 16
)

// File is an access file.
type File struct {
	Format int `yaml:"format"`
	// TLS is nil if the listeners are to speak in the clear.
	TLS *TLS `yaml:"tls,omitempty"`
	// RequireUser refuses a staff action whose sender doesn't prove who it is.
	RequireUser bool    `yaml:"require_user,omitempty"`
	Users       []*User `yaml:"users"`

	// bySecret goes by hashes, so the time of a look-up says nothing of a secret.
	bySecret map[[sha256.Size]byte]*User
	// byName also has the names that go with second secrets.
	byName map[string]*User
}

// TLS names the listeners' certificate and its key, from the access file's folder.
type TLS struct {
	Certificate string `yaml:"certificate"`
	Key         string `yaml:"key"`
}

// Read reads and checks an access file. Its errors quote nothing of the file, since anything there may be a secret.
func Read(path string) (*File, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; let this program's user read it, as `coppice access init --group` does", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; `coppice access init` writes one", err)
	}
	f, err := parse(text)
	if fault, located := errors.AsType[*source.Error](err); located {
		fault.File = path
		return nil, fault
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if f.TLS != nil {
		for _, name := range []*string{&f.TLS.Certificate, &f.TLS.Key} {
			if !filepath.IsAbs(*name) {
				*name = filepath.Join(filepath.Dir(path), *name)
			}
		}
	}
	return f, nil
}

// A secret goes into URLs and NATS configurations as it is.
var plainSecret = regexp.MustCompile(`^[\w.~-]+$`)

func parse(content []byte) (*File, error) {
	f, err := decode(content)
	switch {
	case err != nil:
		return nil, err
	case len(f.Users) == 0:
		return nil, errors.New("it has no users, so nobody could connect; add one")
	case f.TLS != nil && (f.TLS.Certificate == "" || f.TLS.Key == ""):
		return nil, errors.New("tls needs both a certificate and a key")
	}
	for i, u := range f.Users {
		err := u.check()
		if err == nil {
			err = f.index(u)
		}
		if err != nil {
			return nil, fmt.Errorf("user %d: %w", i+1, err)
		}
	}
	return f, nil
}

// index lets a user be found by its names and its secrets.
func (f *File) index(u *User) error {
	names := []string{u.Name}
	if u.SecondSecret != "" {
		names = append(names, u.Name+secondSuffix)
	}
	for _, name := range names {
		if f.byName[name] != nil {
			return errors.New("an earlier user has that name, or has it for its second secret; give each its own")
		}
		f.byName[name] = u
	}
	for _, secret := range u.secrets() {
		if f.WithSecret(secret) != nil {
			return errors.New("that secret is in the file twice; give each user its own, and a second one that differs")
		}
		f.bySecret[sha256.Sum256([]byte(secret))] = u
	}
	return nil
}

func isWeak(secret string) bool {
	return len(secret) < minSecretBytes || !plainSecret.MatchString(secret)
}

func (u *User) check() error {
	switch {
	case u == nil || events.CheckWorld(u.Name) != nil:
		return errors.New("give it a name of up to 64 of a-z, 0-9, _ and -")
	case verbsOf[u.Role] == nil:
		return errors.New("its role is none of shard, support, analytics, compactor, admin and ingest")
	case len(u.secrets()) == 0 || slices.ContainsFunc(u.secrets(), isWeak):
		return fmt.Errorf("give it a secret of %d or more letters, digits and any of %s", minSecretBytes, strings.Join([]string{"-", "_", ".", "~"}, " "))
	case u.SecondSecret != "" && events.CheckWorld(u.Name+secondSuffix) != nil:
		return fmt.Errorf("its name leaves no room for %s, which a second secret needs; shorten it", secondSuffix)
	case (u.Role == Shard) != (len(u.Worlds) > 0):
		return errors.New(`a shard lists its worlds, or "*"; the other roles have all, and list none`)
	case u.Control && u.Role != Shard && u.Role != Support:
		return errors.New("control is for a shard or for support")
	}
	for i, world := range u.Worlds {
		if world != every && events.CheckWorld(world) != nil {
			return fmt.Errorf(`world %d is neither a world's name nor "*"`, i+1)
		}
	}
	return nil
}

// WithSecret returns the user who has a secret, or nil.
func (f *File) WithSecret(secret string) *User { return f.bySecret[sha256.Sum256([]byte(secret))] }

// WithLogin returns the user who has a name and a secret, or nil.
func (f *File) WithLogin(name, secret string) *User {
	if u := f.WithSecret(secret); u != nil && u == f.byName[name] {
		return u
	}
	return nil
}
