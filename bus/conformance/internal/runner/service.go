package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"go.yaml.in/yaml/v3"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/client"
)

const worldName = "valley"

// service is a scenario's own ingest process.
type service struct {
	process *exec.Cmd
	log     *transcript
	// admin reaches it without a line.
	admin *client.Client
	// secrets are by user, and nil unless the service has users and TLS.
	secrets map[string]string

	// The lines read addresses, which is by transport.
	mu        sync.Mutex
	addresses map[string]string
}

func (s *service) address(transport string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addresses[transport]
}

func (s *service) setAddresses(addresses map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addresses = addresses
}

func (s *service) scheme(transport string) string {
	if s.secrets == nil {
		return transport
	}
	return map[string]string{"nats": "tls", "http": "https"}[transport]
}

// program returns a command for ingest or coppice.
func (p *play) program(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.programs, name), args...)
	// The developer's own variables must not point it at another service.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "COPPICE_")
	})
	return cmd
}

func (p *play) coppice(args ...string) error {
	printed, err := p.program(p.step, "coppice", args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("coppice %s: %w\n%s", strings.Join(args, " "), err, printed)
	}
	return nil
}

// makeKeys writes users and a certificate into a folder of that name, and returns the certificate's path.
func (p *play) makeKeys(name string) (string, error) {
	err := p.coppice("access", "init", filepath.Join(p.folder, name), "--worlds", worldName, "--hosts", "127.0.0.1")
	return p.certificate(name), err
}

func (p *play) certificate(keys string) string { return filepath.Join(p.folder, keys, "coppice.crt") }
func (p *play) accessFile() string             { return filepath.Join(p.folder, "keys", "access.yaml") }

// secure gives the service users and TLS from its next start on.
func (p *play) secure() error {
	if _, err := p.makeKeys("keys"); err != nil {
		return err
	}
	text, err := os.ReadFile(p.accessFile())
	if err != nil {
		return err
	}
	// A control batch that proves no login is then refused.
	if err := os.WriteFile(p.accessFile(), append(text, "require_user: true\n"...), 0o600); err != nil {
		return err
	}
	var access struct {
		Users []struct{ Name, Secret string }
	}
	if err := yaml.Unmarshal(text, &access); err != nil {
		return err
	}
	p.service.secrets = map[string]string{}
	for _, user := range access.Users {
		p.service.secrets[user.Name] = user.Secret
	}
	return nil
}

var readyLine = regexp.MustCompile(`msg=ready nats=\w+://(\S+) http=\w+://(\S+)\s`)

func (p *play) startService(step *step) (string, error) {
	s := &p.service
	if s.process != nil {
		return "", errors.New("the service is running already")
	}
	if step.flag("secure") {
		if err := p.secure(); err != nil {
			return "", err
		}
	}
	args := []string{"--data", filepath.Join(p.folder, "data"), "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}
	var login []nats.Option
	if s.secrets != nil {
		args = append(args, "--access", p.accessFile())
		login = append(login, nats.UserInfo("admin", s.secrets["admin"]), nats.RootCAs(p.certificate("keys")))
	}
	process := p.program(p.ctx, "ingest", args...)
	s.log = new(transcript)
	process.Stderr = s.log
	if err := process.Start(); err != nil {
		return "", err
	}
	s.process = process
	var ready []string
	err := p.poll("ingest is ready", func() (bool, error) {
		ready = readyLine.FindStringSubmatch(s.log.String())
		return ready != nil, nil
	})
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, s.log)
	}
	s.setAddresses(map[string]string{"nats": ready[1], "http": ready[2]})
	conn, err := bus.Connect(s.scheme("nats")+"://"+ready[1], login...)
	s.admin = &client.Client{Conn: conn}
	return "", err
}

func (p *play) killService(*step) (string, error) {
	s := &p.service
	if s.process == nil {
		return "", errors.New("the service isn't running")
	}
	s.setAddresses(nil)
	if s.admin != nil {
		s.admin.Conn.Close()
	}
	_ = s.process.Process.Kill() // It may have ended already.
	_ = s.process.Wait()         // It was killed.
	s.process = nil
	return "", nil
}

func (p *play) restartService(step *step) (string, error) {
	if _, err := p.killService(step); err != nil {
		return "", err
	}
	return p.startService(step)
}
