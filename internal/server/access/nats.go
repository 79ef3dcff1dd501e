package access

import (
	"fmt"
	"strconv"
	"strings"
)

// NATSConfig returns the users and the TLS of the file, for an external NATS server to include.
func (f *File) NATSConfig() []byte {
	text := []byte("# Coppice's users. Write this again with `coppice access nats` when the access file changes.\n")
	if f.TLS != nil {
		text = fmt.Appendf(text, "tls {\n  cert_file: %q\n  key_file: %q\n}\n", f.TLS.Certificate, f.TLS.Key)
	}
	text = append(text, "authorization {\n  users: [\n"...)
	for _, u := range f.Users {
		text = appendLogin(text, u, u.Name, u.Secret)
		text = appendLogin(text, u, u.Name+secondSuffix, u.SecondSecret)
	}
	return append(text, "  ]\n}\n"...)
}

// appendLogin appends nothing for a secret that the user doesn't have.
func appendLogin(text []byte, u *User, name, secret string) []byte {
	if secret == "" {
		return text
	}
	publish, subscribe := u.Subjects()
	text = fmt.Appendf(text, "    {\n      user: %q\n      password: %q\n", name, secret)
	text = fmt.Appendf(text, "      permissions: {\n        publish: %s\n", quotedList(publish))
	return fmt.Appendf(text, "        subscribe: %s\n      }\n    }\n", quotedList(subscribe))
}

func quotedList(subjects []string) string {
	for i, subject := range subjects {
		subjects[i] = strconv.Quote(subject)
	}
	return "[" + strings.Join(subjects, ", ") + "]"
}
