// Package cli is the coppice command. Each subcommand has a file of its own.
//
// Results go to standard output; progress and warnings go to standard error.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client/broker"
)

// Process is what a run of the command has of the world outside.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// Main runs the command in this process, until a signal ends it, and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal kills.
	return Process{os.Stdin, os.Stdout, os.Stderr, os.Getenv}.Run(ctx, args)
}

// Run runs the command and returns the exit status.
func (p Process) Run(ctx context.Context, args []string) int {
	a := &app{stdin: p.Stdin, console: newConsole(p.Stdout, p.Stderr)}
	root := &cobra.Command{
		Use:   "coppice",
		Short: "Work with the worlds that a Coppice service remembers",
		Long: `Work with the worlds that a Coppice service remembers.

Flags can be set by variables: --nats is COPPICE_NATS, --world is COPPICE_WORLD.
The exit status is 0 for success, 1 for failure and 2 for wrong usage.`,
		Example: `  coppice demo
  coppice design push forest.csv --world demo --level Forest
  coppice show --world demo`,
		Version: program.Version(),
	}
	root.PersistentFlags().StringVar(&a.url, "nats", bus.DefaultURL, "the `URL` of the service's NATS server")
	a.login.AddFlags(root.PersistentFlags())
	root.PersistentFlags().DurationVar(&a.patience, "patience", time.Minute, "how long a command that writes, or a pull, waits for a service that went away")
	root.AddCommand(
		a.demoCommand(), a.designCommand(), a.rulesCommand(), a.publishCommand(), a.showCommand(), a.logCommand(),
		a.worldsCommand(), a.slotsCommand(), a.explainCommand(), a.checkCommand(), a.dropCommand(), a.evictCommand(), a.versionCommand(),
		a.diffCommand(), a.storyCommand(), a.rollbackCommand(), a.revertCommand(), a.undoCommand(),
		a.forkCommand(), a.rewindCommand(), a.replayCommand(), a.mendCommand(),
		a.shardsCommand(), a.exportCommand(), a.feedCommand(), a.resetClockCommand(), a.auditCommand(), a.wipeCommand(),
		a.backupCommand(), a.restoreCommand(), a.verifyCommand(), a.salvageCommand(), a.shrinkCommand(), a.trimCommand(), a.worldCommand(), a.accessCommand(), a.clusterCommand(),
	)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	a.flushAfterEach(root)
	refuseRepeats(root, args)
	defer a.disconnect()
	return program.RunIn(ctx, p.Getenv, root, args)
}

// app is what the commands share.
type app struct {
	*console
	stdin    io.Reader
	url      string
	login    broker.Login
	patience time.Duration
	// conn is set once a command has connected.
	conn *nats.Conn
	// doubts is set while a filter goes to several worlds.
	doubts *doubts
}

// flushAfterEach makes output that can't be written a failure of the command.
func (a *app) flushAfterEach(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		a.flushAfterEach(child)
	}
	if work := cmd.RunE; work != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := work(cmd, args)
			if flushed := a.flush(); err == nil {
				return flushed
			}
			return err
		}
	}
}

func (a *app) designCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "design",
		Short: "Give levels their designs, and get them back",
		Example: `  coppice design push forest.csv --world demo --level Forest
  coppice design pull --world demo --level Forest`,
	}
	cmd.AddCommand(a.pushCommand(), a.bindCommand(), a.pullCommand(), a.keptCommand(), a.forgetCommand())
	return cmd
}
