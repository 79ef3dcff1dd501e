package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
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

// freePorts holds each port until it has all, so that they differ.
func freePorts(count int) ([]int, error) {
	ports := make([]int, count)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close() //nolint:errcheck // Nothing was accepted.
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

func freePort() (string, error) {
	ports, err := freePorts(1)
	if err != nil {
		return "", err
	}
	return strconv.Itoa(ports[0]), nil
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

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
