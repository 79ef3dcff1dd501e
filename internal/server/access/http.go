package access

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
)

// userKey holds a request's user in its context.
type userKey struct{}

// Identify finds out who sent each request, for [UserOf]. A request's context ends when its secret loses its rights,
// and with it any watch.
func (g *Guard) Identify(next http.Handler) http.Handler {
	if g == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		held := g.inForce.Load().grantOf(r)
		if held == nil {
			next.ServeHTTP(w, r)
			return
		}
		ctx, cancel := context.WithCancel(context.WithValue(r.Context(), userKey{}, held.user))
		defer cancel()
		stop := context.AfterFunc(held.life, cancel)
		defer stop()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// grantOf goes by a bearer token, or by a name and a secret as a browser sends them. It is nil for a stranger.
func (in *reading) grantOf(r *http.Request) *grant {
	name, secret, isBasic := r.BasicAuth()
	if isBasic && in.WithLogin(name, secret) == nil {
		return nil
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		secret = strings.TrimSpace(token)
	}
	return in.grants[sha256.Sum256([]byte(secret))]
}

// UserOf returns who sent a request that has passed [Guard.Identify], or nil.
func UserOf(r *http.Request) *User {
	user, _ := r.Context().Value(userKey{}).(*User)
	return user
}

// NameOf is [UserOf] for the user's name, or "".
func NameOf(r *http.Request) string {
	if user := UserOf(r); user != nil {
		return user.Name
	}
	return ""
}

// Login has a browser ask for a name and a secret, and lets only support and admins through.
func (g *Guard) Login(console http.Handler) http.Handler {
	if g == nil {
		return console
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if u := UserOf(r); u == nil || !u.MayUseConsole() {
			// The browser's prompt would hold up a script's request, and come again each second. Its page offers the login.
			if r.Header.Get("X-Requested-With") == "" {
				w.Header().Set("WWW-Authenticate", `Basic realm="Coppice console", charset="UTF-8"`)
			}
			http.Error(w, "Log in with the name and the secret of a support or admin user.", http.StatusUnauthorized)
			return
		}
		console.ServeHTTP(w, r)
	})
}
