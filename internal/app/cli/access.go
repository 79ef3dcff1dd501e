package cli

import (
	"fmt"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/server/access"
)

func (a *app) accessCommand() *cobra.Command {
	fresh := &cobra.Command{
		Use:     "init FOLDER",
		Short:   "Write an access file with fresh secrets, a certificate, and the same users for an external NATS",
		Example: "  coppice access init /etc/coppice --worlds eu-1,eu-2 --hosts coppice.example.com",
		Args:    takes("FOLDER"),
	}
	worlds := fresh.Flags().StringSlice("worlds", []string{"*"}, "the `WORLDS` of the shard user")
	hosts := fresh.Flags().StringSlice("hosts", nil, "the `NAMES` and addresses of the service, for the certificate")
	group := fresh.Flags().String("group", "", "let this `GROUP`, such as the service's, read the files too")
	fresh.RunE = func(_ *cobra.Command, args []string) error {
		if err := initAccess(args[0], *worlds, *hosts, *group); err != nil {
			return err
		}
		in := func(name string) string { return filepath.Join(args[0], name) }
		a.printf("wrote %s, with a user of each role; the secrets are there", in(access.FileName))
		a.printf("  the service:    ingest --access %s", in(access.FileName))
		a.printf("  a client:       coppice worlds --nats tls://admin:SECRET@localhost:4222 --ca %s", in(access.CertificateName))
		a.printf("  your own NATS:  nats-server -c %s", in(access.NATSName))
		return nil
	}
	external := &cobra.Command{
		Use:     "nats FILE",
		Short:   "Print an access file's users, secrets included, as a NATS server's configuration",
		Example: "  coppice access nats /etc/coppice/access.yaml > /etc/coppice/nats.conf",
		Args:    takes("FILE"),
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			f, err := access.Read(path)
			if err == nil {
				_, err = a.results.Write(f.NATSConfig())
			}
			return err
		},
	}
	cmd := &cobra.Command{Use: "access", Short: "Set up users, roles and TLS", Example: fresh.Example}
	cmd.AddCommand(fresh, external)
	return cmd
}

// initAccess writes nothing if it is given a group that doesn't exist.
func initAccess(dir string, worlds, hosts []string, groupName string) error {
	if groupName == "" {
		return access.Init(dir, worlds, hosts)
	}
	groupID, err := groupIDOf(groupName)
	if err != nil {
		return err
	}
	if err := access.Init(dir, worlds, hosts); err != nil {
		return err
	}
	if err := access.ShareWith(dir, groupID); err != nil {
		return fmt.Errorf("the files are written, but --group can't read them: %w; use chgrp and chmod g+r as root", err)
	}
	return nil
}

// groupIDOf takes a name, or the number of a group that this machine need not have, such as a container's.
func groupIDOf(name string) (int, error) {
	if id, err := strconv.Atoi(name); err == nil && id >= 0 {
		return id, nil
	}
	group, err := user.LookupGroup(name)
	if err != nil {
		return 0, fmt.Errorf("--group: %w; make it first, as ops/deploy/coppice.sysusers.conf does", err)
	}
	return strconv.Atoi(group.Gid)
}
