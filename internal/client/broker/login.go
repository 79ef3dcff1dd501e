// Package broker connects the programs to a NATS server, by the flags and variables of the nats command.
package broker

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/spf13/pflag"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/base/program"
)

// Login is how a program proves itself to a NATS server, and trusts that. Any of it may be empty.
type Login struct {
	User, Password, Token string
	// These name files.
	Creds, NKey      string
	Certificate, Key string
	CA               string

	TLSFirst    bool
	InboxPrefix string
	// Domain is that of JetStream.
	Domain string
}

// AddFlags gives a program the flags that fill in the login.
func (l *Login) AddFlags(flags *pflag.FlagSet) {
	add := func(value *string, name, variable, usage string) {
		flags.StringVar(value, name, "", usage+" ("+variable+")")
		program.AlsoFrom(flags.Lookup(name), variable)
	}
	add(&l.User, "user", "NATS_USER", "log in under this `NAME`")
	add(&l.Password, "password", "NATS_PASSWORD", "that user's `SECRET`")
	add(&l.Token, "token", "NATS_TOKEN", "log in to NATS with this `TOKEN`")
	add(&l.Creds, "creds", "NATS_CREDS", "log in to NATS with this credentials `FILE`")
	add(&l.NKey, "nkey", "NATS_NKEY", "log in to NATS with the NKey seed in this `FILE`")
	add(&l.Certificate, "tlscert", "NATS_CERT", "show NATS the certificate in this `FILE`")
	add(&l.Key, "tlskey", "NATS_KEY", "the `FILE` of that certificate's key")
	add(&l.CA, "ca", "NATS_CA", "trust the certificates in this `FILE` for NATS; also --tlsca")
	flags.Var(flags.Lookup("ca").Value, "tlsca", "")
	flags.Lookup("tlsca").Hidden = true
	program.BeatsVariable(flags, "tlsca", "ca")
	flags.BoolVar(&l.TLSFirst, "tlsfirst", false, "begin TLS before the NATS server's greeting")
	flags.StringVar(&l.InboxPrefix, "inbox-prefix", "", "take replies below this `SUBJECT`, which begins with _INBOX")
	flags.StringVar(&l.Domain, "js-domain", "", "use JetStream in this `DOMAIN`")
}

// Connect is [bus.Connect] with the login. Its errors name the flag that is wrong or missing.
func (l Login) Connect(urls string, more ...nats.Option) (*nats.Conn, error) {
	options, err := l.options()
	if err != nil {
		return nil, err
	}
	conn, err := bus.Connect(urls, append(options, more...)...)
	if err != nil {
		return nil, l.explain(urls, err)
	}
	return conn, nil
}

func (l Login) check() error {
	switch {
	case (l.User == "") != (l.Password == ""):
		return program.Usagef("--user and --password are the login to NATS, and go together; a token goes in --token")
	case (l.Certificate == "") != (l.Key == ""):
		return program.Usagef("--tlscert and --tlskey go together")
	case l.Creds != "" && l.NKey != "":
		return program.Usagef("--creds and --nkey are two logins; give one, and see NATS_CREDS and NATS_NKEY")
	case l.InboxPrefix != "" && !strings.HasPrefix(l.InboxPrefix, "_INBOX"):
		return program.Usagef("--inbox-prefix must begin with _INBOX, since the service replies nowhere else")
	}
	return nil
}

func (l Login) options() ([]nats.Option, error) {
	if err := l.check(); err != nil {
		return nil, err
	}
	var options []nats.Option
	for _, setting := range []struct {
		flag    string
		isGiven bool
		option  nats.Option
	}{
		{"--user", l.User != "", nats.UserInfo(l.User, l.Password)},
		{"--token", l.Token != "", nats.Token(l.Token)},
		{"--creds", l.Creds != "", withCreds(l.Creds)},
		{"--nkey", l.NKey != "", withNKey(l.NKey)},
		{"--tlscert", l.Certificate != "", nats.ClientCert(l.Certificate, l.Key)},
		{"--ca", l.CA != "", nats.RootCAs(l.CA)},
		{"--tlsfirst", l.TLSFirst, nats.TLSHandshakeFirst()},
		{"--inbox-prefix", l.InboxPrefix != "", nats.CustomInboxPrefix(l.InboxPrefix)},
	} {
		if !setting.isGiven {
			continue
		}
		// An option reads its file when it is applied. Here a failure can't be taken for the server's.
		if err := setting.option(new(nats.Options)); err != nil {
			return nil, fmt.Errorf("%s can't be used: %w", setting.flag, err)
		}
		options = append(options, setting.option)
	}
	return options, nil
}

func withNKey(path string) nats.Option {
	return func(options *nats.Options) error {
		option, err := nats.NkeyOptionFromSeed(path)
		if err != nil {
			return err
		}
		return option(options)
	}
}

// withCreds has the file read at each connection, so one that is renewed needs no restart.
func withCreds(path string) nats.Option {
	return func(options *nats.Options) error {
		if _, err := claimsIn(path); err != nil {
			return err
		}
		return nats.UserCredentials(path)(options)
	}
}

// claimsIn reads a credentials file. Its errors quote nothing of that.
func claimsIn(path string) (*jwt.UserClaims, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	token, tokenErr := jwt.ParseDecoratedJWT(content)
	claims, claimsErr := jwt.DecodeUserClaims(token)
	_, seedErr := jwt.ParseDecoratedUserNKey(content)
	if cmp.Or(tokenErr, claimsErr, seedErr) != nil {
		return nil, fmt.Errorf("%s lacks a user's JWT or its seed; `nsc generate creds` writes a file with both", path)
	}
	return claims, nil
}
