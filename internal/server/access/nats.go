package access

import (
	"fmt"
	"strconv"
	"strings"
)

// NATSConfig returns the users and the TLS of the file, for an external NATS server to include.
func (f *File) NATSConfig() []byte {
	list := func(subjects []string) string {
		for i, subject := range subjects {
			subjects[i] = strconv.Quote(subject)
		}
		return "[" + strings.Join(subjects, ", ") + "]"
	}
	text := []byte("# Coppice's users. Write this again with `coppice access nats` when the access file changes.\n")
	if f.TLS != nil {
		text = fmt.Appendf(text, "tls {\n  cert_file: %q\n  key_file: %q\n}\n", f.TLS.Certificate, f.TLS.Key)
	}
	text = append(text, "authorization {\n  users: [\n"...)
	for _, u := range f.Users {
		publish, subscribe := u.Subjects()
		text = fmt.Appendf(text, "    {\n      user: %q\n      password: %q\n      permissions: {\n        publish: %s\n        subscribe: %s\n      }\n    }\n",
			u.Name, u.Secret, list(publish), list(subscribe))
	}
	return append(text, "  ]\n}\n"...)
}
