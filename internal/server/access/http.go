package access

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
)

// UserOf returns who sent a request: by a bearer token, or by a name and a secret as a browser sends them. It is nil for a stranger.
func (f *File) UserOf(r *http.Request) *User {
	if name, secret, ok := r.BasicAuth(); ok {
		if u := f.WithSecret(secret); u != nil && u.Name == name {
			return u
		}
		return nil
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return f.WithSecret(strings.TrimSpace(token))
	}
	return nil
}

// Login has a browser ask for a name and a secret, and lets only support and admins through.
func (f *File) Login(console http.Handler) http.Handler {
	if f == nil {
		return console
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if u := f.UserOf(r); u == nil || !u.MayUseConsole() {
			w.Header().Set("WWW-Authenticate", `Basic realm="Coppice console", charset="UTF-8"`)
			http.Error(w, "Log in with the name and the secret of a support or admin user.", http.StatusUnauthorized)
			return
		}
		console.ServeHTTP(w, r)
	})
}

// ServerTLS returns the listeners' configuration, or nil if they have none.
func (f *File) ServerTLS() (*tls.Config, error) {
	if f == nil || f.TLS == nil {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(f.TLS.Certificate, f.TLS.Key)
	if err != nil {
		return nil, fmt.Errorf("the access file's certificate and key can't be used: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}
