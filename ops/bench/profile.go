package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
)

// profile runs work, and with --profile keeps the service's CPU profile of that time.
// The other end is in the folder profiled.
func (c *coppice) profile(name string, work func() error) error {
	if c.profiles == "" {
		return work()
	}
	conn, err := net.Dial("tcp", c.profiler)
	if err != nil {
		return fmt.Errorf("%w; --profile needs the ingest that ops/bench/run builds for it", err)
	}
	defer conn.Close() //nolint:errcheck // All has been read by then.
	if err := work(); err != nil {
		return err
	}
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		return err
	}
	if err := os.MkdirAll(c.profiles, 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(c.profiles, name+"-*.pprof")
	if err != nil {
		return err
	}
	_, err = io.Copy(file, conn)
	return errors.Join(err, file.Close())
}
