package ingest_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/server/cluster"
)

// greetAs listens as a NATS server of some version, which does no more than let one client connect.
func greetAs(t *testing.T, version string) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close() //nolint:errcheck // The client has gone.
		fmt.Fprintf(conn, "INFO {\"version\": %q, \"max_payload\": 1048576, \"headers\": true}\r\n", version)
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestANodeRefusesAnOldBroker(t *testing.T) {
	for _, version := range []string{"2.10.29", "2.9.0-beta", "1.12.0"} {
		node := cluster.Options{On: true, Node: "a"}
		_, err := ingest.Start(ingest.Options{Data: t.TempDir(), NATS: greetAs(t, version), Cluster: node})
		if err == nil || !strings.Contains(err.Error(), version) || !strings.Contains(err.Error(), "2.11 or later") {
			t.Errorf("on NATS %s: %v", version, err)
		}
	}
}
