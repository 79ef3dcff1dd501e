//go:build profiled

// For --profile, ops/bench/run lays this file over cmd/ingest. So the program that is released has no profiler.
package main

import (
	"errors"
	"io"
	"log"
	"net"
	"os"
	"runtime/pprof"
)

func init() {
	address := os.Getenv("BENCH_PROFILER")
	if address == "" {
		return
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for {
			if err := serveProfile(listener); err != nil {
				log.Fatal(err)
			}
		}
	}()
}

// serveProfile answers a connection with the CPU profile of the time until its other end stops writing.
func serveProfile(listener net.Listener) error {
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	if err := pprof.StartCPUProfile(conn); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, conn)
	pprof.StopCPUProfile()
	return errors.Join(err, conn.Close())
}
