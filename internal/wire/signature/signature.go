// Package signature lets a request over NATS prove whose it is.
//
// A broker doesn't tell a subscriber who published, and a reply subject or a plain header could name anyone. So a
// sender signs the request with its secret, which the service has too. The secret itself stays out of the message,
// since on a studio's own NATS others may be able to read that.
package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Header holds the signer's name, the Unix time in seconds and the MAC in hex, with a space between them.
const Header = "Coppice-Login"

// Verbs with a batch id answer a repeat with the first receipt, so a request that was overheard is of no use.
var verbsWithID = []string{"control", "support", "rollback", "revert"}

var verbsWithoutID = []string{"trim", "delete", "create", "import", "restore", "backup", "keep", "refill"}

// Covers reports whether a verb is one that the audit list records, and so one that is signed.
func Covers(verb string) bool { return slices.Contains(verbsWithID, verb) || Expires(verb) }

// Expires reports whether a verb would act again on a repeat, so that its signature must be recent.
func Expires(verb string) bool { return slices.Contains(verbsWithoutID, verb) }

// Signature is the header's value.
type Signature struct {
	Name string
	Time time.Time
	mac  []byte
}

// Sign returns the header's value for a request.
func Sign(name, secret, subject string, body []byte, now time.Time) string {
	return fmt.Sprintf("%s %d %x", name, now.Unix(), macOf(secret, subject, now, body))
}

// Parse reads the header's value.
func Parse(value string) (Signature, error) {
	var s Signature
	var seconds int64
	_, err := fmt.Sscanf(value, "%s %d %x", &s.Name, &seconds, &s.mac)
	s.Time = time.Unix(seconds, 0)
	return s, err
}

// IsBy reports whether whoever has a secret made the signature, for this very request.
func (s Signature) IsBy(secret, subject string, body []byte) bool {
	return hmac.Equal(s.mac, macOf(secret, subject, s.Time, body))
}

func macOf(secret, subject string, at time.Time, body []byte) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%s %d\n", subject, at.Unix())
	mac.Write(body)
	return mac.Sum(nil)
}
