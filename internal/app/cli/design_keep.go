package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// keep has a staged manifest outlast trims. Whoever may only stage still gets the hash, with a warning.
func (a *app) keep(ctx context.Context, c *client.Client, world, manifest string) error {
	err := c.Call(ctx, world, "keep", &events.KeepRequest{Manifest: manifest}, new(events.Kept))
	switch {
	case err == nil:
		return nil
	case client.Retryable(err) || ctx.Err() != nil:
		return fmt.Errorf("the manifest is staged, but may not be kept: %w; push it again", err)
	}
	a.warnf("the manifest is staged but not kept, so bind it within a day: %v", err)
	return nil
}

// addressFlag adds --world to a command about what is kept. A cluster keeps a manifest in the partition of a world.
func addressFlag(cmd *cobra.Command) func() string {
	var world worldName
	cmd.Flags().Var(&world, "world", "the world that design push --no-bind was given, if any")
	return func() string { return cmp.Or(string(world), bus.NoWorld) }
}

func (a *app) keptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "kept",
		Short:   "List the manifests that stay whether or not a world needs them",
		Example: "  coppice design kept",
		Args:    takes(),
	}
	address := addressFlag(cmd)
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.connectForLong(cmd.Context(), address())
		if err != nil {
			return err
		}
		all := new(events.Kept)
		for request := new(events.KeepRequest); ; {
			var page events.Kept
			if err := c.Call(cmd.Context(), address(), "keep", request, &page); err != nil {
				return err
			}
			all.Manifests = append(all.Manifests, page.Manifests...)
			if page.Next == "" {
				break
			}
			request.Page = page.Next
		}
		if *asJSON {
			return a.printMessage(all)
		}
		for _, hash := range all.Manifests {
			a.printf("%s", hash)
		}
		return nil
	}
	return cmd
}

func (a *app) forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "forget HASH",
		Short:   "Stop keeping a manifest, so that it is freed once no world needs it",
		Example: `  coppice design forget "$build"`,
		Args:    takes("a manifest's hash"),
	}
	address := addressFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := &events.KeepRequest{Manifest: args[0], Forget: true}
		if err := a.callOnce(cmd.Context(), address(), "keep", request, new(events.Kept)); err != nil {
			return err
		}
		a.printf("forgot %s; it goes a day after a trim finds that no world needs it", args[0])
		return nil
	}
	return cmd
}
