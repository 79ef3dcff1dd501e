package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// process is a server that the benchmark has started.
type process struct {
	*exec.Cmd
	log    bytes.Buffer
	signal syscall.Signal
	ended  chan struct{}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

// launch runs a server until ready succeeds. signal is what stops it.
func launch(cmd *exec.Cmd, signal syscall.Signal, ready func() error) (*process, error) {
	p := &process{Cmd: cmd, signal: signal, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.log, &p.log
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; on Debian, install postgresql and redis-server", err)
	}
	go func() {
		_ = cmd.Wait() // Its log says why.
		close(p.ended)
	}()
	for deadline := time.Now().Add(time.Minute); ; {
		err := ready()
		if err == nil {
			return p, nil
		} else if time.Now().After(deadline) {
			return nil, errors.Join(err, p.stop())
		}
		select {
		case <-p.ended:
			return nil, fmt.Errorf("%s has ended: %s", cmd.Path, &p.log)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func (p *process) stop() error {
	err := p.Process.Signal(p.signal)
	<-p.ended
	if errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return err
}

// pausedFor keeps the process off the cores while work runs.
func (p *process) pausedFor(work func() error) error {
	if err := p.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	return errors.Join(work(), p.Process.Signal(syscall.SIGCONT))
}
