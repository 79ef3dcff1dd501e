// Ingest is Coppice's service: it keeps the log, and answers shards over NATS.
package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/base/program"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends a drain that hangs.
	room := headroom()
	status := program.Run(ctx, newCommand(), os.Args[1:])
	runtime.KeepAlive(room)
	os.Exit(status)
}

// headroom is never touched, so it takes no memory itself. The garbage collector counts
// it as live, and so doesn't run many times a second while the real heap is small.
func headroom() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 128<<20)
}

func newCommand() *cobra.Command {
	var options ingest.Options
	var compactor string
	cmd := &cobra.Command{
		Use:     "ingest",
		Short:   "Run the Coppice service",
		Version: program.Version(),
		Long: "Run the Coppice service until SIGTERM or an interrupt. SIGHUP reads the access file again.\n" +
			"Every flag has a variable: --data is COPPICE_DATA.",
		Example: "  ingest --data /var/lib/coppice\n" +
			"  ingest --nats nats://127.0.0.1:4222 --compactor external",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if compactor != "hosted" && compactor != "external" {
				return program.Usagef("--compactor is hosted or external, not %q", compactor)
			}
			if options.Tuning.MaxWorlds < 1 {
				return program.Usagef("--max-worlds is %d; give 1 or more", options.Tuning.MaxWorlds)
			}
			if options.MaxMemory == 0 {
				options.MaxMemory = ingest.ShareOfMemory()
			} else if options.MaxMemory < ingest.LeastMemory {
				return program.Usagef("--max-memory is %s; give 128MiB or more", (*program.Size)(&options.MaxMemory))
			}
			if err := options.Backup.Check(options.Data); err != nil {
				return program.Usagef("%w", err)
			}
			if options.Cluster.On { // A node embeds no server, so --listen says nothing against the variable.
				options.NATS = cmp.Or(options.NATS, os.Getenv("COPPICE_NATS"))
			}
			if err := options.Cluster.Check(); err != nil {
				return program.Usagef("%w", err)
			} else if options.Cluster.On && options.NATS == "" {
				return program.Usagef("--cluster needs --nats, with the URLs of three NATS servers")
			}
			options.ExternalCompactor, options.Log = compactor == "external", slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			reloads := make(chan os.Signal, 1)
			signal.Notify(reloads, syscall.SIGHUP)
			options.Reloads = reloads
			return ingest.Run(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Data, "data", "coppice-data", "the data `folder`, made if it is new")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:4222", "the embedded NATS server's `address`")
	flags.StringVar(&options.HTTP, "http", "127.0.0.1:8422", "the HTTP `address`; empty for none")
	flags.StringSliceVar(&options.HTTPHosts, "http-host", nil, "a further `name` by which browsers reach the HTTP address")
	flags.StringVar(&options.NATS, "nats", "", "use the NATS server at this `URL`, and embed none")
	options.Login.AddFlags(flags)
	// A shell that exports COPPICE_NATS for the command can still start the service that it names.
	program.BeatsVariable(flags, "listen", "nats")
	flags.StringVar(&options.Access, "access", "", "the `file` of users and TLS, from coppice access init")
	flags.BoolVar(&options.Insecure, "insecure", false, "listen beyond loopback without users and TLS")
	flags.StringVar(&compactor, "compactor", "hosted", "hosted, or external if the compactor runs in its own process")
	flags.BoolVar(&options.Feed.On, "feed", false, "relay committed events to a JetStream stream")
	flags.Var((*program.Size)(&options.Feed.MaxBytes), "feed-max-bytes", "the most that the feed keeps; 1GiB for a new stream")
	flags.Var((*program.Age)(&options.Feed.MaxAge), "feed-max-age", "how long the feed keeps a row; 7d for a new stream")
	flags.IntVar(&options.Feed.Replicas, "feed-replicas", 0, "the replicas of a new feed stream; 1, or 3 in a cluster")
	flags.Var((*program.Age)(&options.Retain), "retain", "trim history older than this, such as 90d; all is kept by default")
	flags.StringVar(&options.Backup.Place, "backup-to", "",
		"keep a backup that follows in this `place`: a folder, or s3://BUCKET/PREFIX")
	flags.Var((*program.Age)(&options.Backup.Every), "backup-every",
		"how often it gets what has changed; 10s by default")
	flags.Var((*program.Age)(&options.Backup.WholeEvery), "backup-whole-every",
		"how often it gets a whole backup; 1d by default")
	flags.Var((*program.Age)(&options.Backup.Keep), "backup-keep", "how far back it can be restored; 7d by default")
	flags.Var((*program.Size)(&options.MaxMemory), "max-memory", "the memory for caches and requests; half of the cgroup's or the machine's by default")
	flags.IntVar(&options.Tuning.MaxWorlds, "max-worlds", 20_000, "the most worlds in memory at once")
	flags.BoolVar(&options.Cluster.On, "cluster", false, "run as a node of a cluster, on the JetStream servers that --nats names")
	flags.StringVar(&options.Cluster.Node, "node", "", "this node's `name`")
	flags.IntVar(&options.Cluster.Partitions, "partitions", 0, "how many partitions the cluster has; 8 for a new one")
	flags.IntSliceVar(&options.Cluster.Follow, "follow", nil, "the `partitions` that this node keeps, such as 0,1,2; all by default")
	flags.Var((*program.Size)(&options.Cluster.StreamMaxBytes), "stream-max-bytes",
		"the size of each partition's stream, for a NATS account that requires one")
	return cmd
}
