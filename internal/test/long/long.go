// Package long marks the tests that `go test -short` leaves out.
package long

import "testing"

// Test skips a test that takes more than about a second, if the run is short.
func Test(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes over a second; leave out -short to run it")
	}
}
