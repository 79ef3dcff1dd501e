package access

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// Guard holds the access file that is in force, and can read it again while requests go on.
// A nil Guard lets everyone do everything.
type Guard struct {
	path      string
	inForce   atomic.Pointer[reading]
	reloading sync.Mutex
}

// reading is what one reading of the file gave. It never changes.
type reading struct {
	*File
	// certificate is nil if the file has no tls.
	certificate *tls.Certificate
	// grants has one for each secret, by its hash.
	grants map[[sha256.Size]byte]*grant
}

// grant is a secret's rights. It lasts through reloads until the secret is removed, or its user's rights change.
type grant struct {
	user *User
	// id is the user's name, and a number that no other grant has.
	id   string
	life context.Context
	end  context.CancelFunc
}

// grantSeparator is in no user's name.
const grantSeparator = "#"

var grantsMade atomic.Uint64

// Open reads an access file, and the certificate that it names.
func Open(path string) (*Guard, error) {
	first, err := readAll(path, nil)
	if err != nil {
		return nil, err
	}
	g := &Guard{path: path}
	g.inForce.Store(first)
	return g, nil
}

// readAll takes over those of some earlier grants that still hold.
func readAll(path string, earlier map[[sha256.Size]byte]*grant) (*reading, error) {
	file, err := Read(path)
	if err != nil {
		return nil, err
	}
	r := &reading{File: file, grants: map[[sha256.Size]byte]*grant{}}
	if file.TLS != nil {
		pair, err := tls.LoadX509KeyPair(file.TLS.Certificate, file.TLS.Key)
		if err != nil {
			return nil, fmt.Errorf("the access file's certificate and key can't be used: %w", err)
		}
		r.certificate = &pair
	}
	for hash, user := range file.bySecret {
		held := earlier[hash]
		if held == nil || !held.user.hasRightsOf(user) {
			held = &grant{user: user, id: fmt.Sprintf("%s%s%d", user.Name, grantSeparator, grantsMade.Add(1))}
			held.life, held.end = context.WithCancel(context.Background())
		}
		r.grants[hash] = held
	}
	return r, nil
}

// Reload reads the file and the certificate again, and ends the HTTP requests of the secrets that have lost their
// rights. After an error, all is as it was.
func (g *Guard) Reload() error {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	old := g.inForce.Load()
	next, err := readAll(g.path, old.grants)
	if err != nil {
		return err
	}
	if (next.certificate == nil) != (old.certificate == nil) {
		return fmt.Errorf("%s turns tls on or off, which only a restart can do", g.path)
	}
	g.inForce.Store(next)
	for hash, held := range old.grants {
		if next.grants[hash] != held {
			held.end()
		}
	}
	return nil
}

// Admit returns the user who has a name and a secret, or nil, and an id for the rights that the secret has now.
func (g *Guard) Admit(name, secret string) (user *User, grantID string) {
	in := g.inForce.Load()
	if user = in.WithLogin(name, secret); user == nil {
		return nil, ""
	}
	return user, in.grants[sha256.Sum256([]byte(secret))].id
}

// Revoked returns a test of whether a text is an id from [Guard.Admit] whose rights have ended.
func (g *Guard) Revoked() func(grantID string) bool {
	holds := map[string]bool{}
	for _, held := range g.inForce.Load().grants {
		holds[held.id] = true
	}
	return func(id string) bool { return strings.Contains(id, grantSeparator) && !holds[id] }
}

// File returns the one that is in force.
func (g *Guard) File() *File { return g.inForce.Load().File }

// Certificate returns the one that is in force, or nil if the listeners speak in the clear.
func (g *Guard) Certificate() *tls.Certificate {
	if g == nil {
		return nil
	}
	return g.inForce.Load().certificate
}

// ServerTLS returns the listeners' configuration, or nil if they have none. Each handshake gets the latest certificate.
func (g *Guard) ServerTLS() *tls.Config {
	if g.Certificate() == nil {
		return nil
	}
	return &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return g.Certificate(), nil },
		MinVersion:     tls.VersionTLS12,
	}
}
