// Coppice is the command line of the Coppice service: it pushes designs, publishes
// events, and shows worlds, their history and their slots.
package main

import (
	"os"

	"github.com/coppice/coppice/internal/app/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
