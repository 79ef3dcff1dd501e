package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/typed"
)

func (a *app) storyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "story",
		Short: "Tell all that happened to one instance or actor",
		Long: `Tell all that happened to one instance or actor, and why it came back or hasn't.

--near picks the nearest instance. With both --actor and --component, the place is
that of the instance's key. --actor without --near asks about the actor itself,
--area about a reset area, and --trigger about a trigger. With an instance come
the other stems of its stack and all that was planted there, unless --nth is given.`,
		Example: `  coppice story --world demo --level Forest --near 150,200,0 --radius 300
  coppice story --world demo --level Forest --actor Gate`,
	}
	world, asJSON := requireWorld(cmd), jsonFlag(cmd)
	f := storyFlags{cmd: cmd, key: new(events.InstanceKey)}
	flags := cmd.Flags()
	flags.StringVar(&f.level, "level", "", "the `LEVEL` (required)")
	flags.StringVar(&f.near, "near", "", "the instance nearest to `X,Y,Z`, in centimetres")
	flags.StringVar(&f.radius, "radius", "100", "with --near: how far to look, in `CM`")
	flags.StringVar(&f.key.Actor, "actor", "", "this `ACTOR`, or with --near one of its instances")
	flags.StringVar(&f.key.Component, "component", "", "with --near: an instance of this `COMPONENT`")
	flags.Uint32Var(&f.key.Nth, "nth", 0, "with --near: number `N` of the instances in one place, from 0")
	flags.BoolVar(&f.key.Added, "added", false, "with --near: an instance that was added in play")
	flags.StringVar(&f.area, "area", "", "this reset `AREA` itself")
	flags.StringVar(&f.trigger, "trigger", "", "this `TRIGGER`")
	requireFlags(cmd, "level")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request, err := f.request()
		if err != nil {
			return err
		}
		c, err := a.connect()
		if err != nil {
			return err
		}
		story, err := c.Story(cmd.Context(), *world, request)
		if client.HasCode(err, events.NotFound) {
			a.warnOfUnknownNames(cmd.Context(), c, *world, &events.Selection{
				Levels: ifNamed(f.level), Actors: ifNamed(f.key.Actor), Components: ifNamed(f.key.Component),
			})
		}
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("nth") {
			story.Others = nil
			story.OthersCut = false
		}
		if *asJSON {
			return a.printMessage(story)
		}
		start, err := c.Read(cmd.Context(), *world, &events.ReadRequest{Limit: 1})
		if err != nil {
			return err
		}
		return a.printStory(request, story, typed.LastTrimmed(start) > 0)
	}
	return cmd
}

type storyFlags struct {
	cmd                 *cobra.Command
	level, near, radius string
	area, trigger       string
	key                 *events.InstanceKey
}

func (f *storyFlags) request() (*events.StoryRequest, error) {
	given := f.cmd.Flags().Changed
	for _, name := range []string{"level", "actor", "component", "area", "trigger"} {
		if err := checkNames("--"+name, f.cmd.Flag(name).Value.String()); given(name) && err != nil {
			return nil, err
		}
	}
	if given("area") || given("trigger") {
		others := []string{"near", "radius", "actor", "component", "nth", "added"}
		if slices.ContainsFunc(others, given) || given("area") && given("trigger") {
			return nil, program.Usagef("--area or --trigger names the thing by itself; give only --level with it")
		}
		return &events.StoryRequest{Level: f.level, Area: f.area, Trigger: f.trigger}, nil
	}
	if !given("near") {
		if !given("actor") || given("component") || given("nth") || given("added") || given("radius") {
			return nil, program.Usagef("give --near X,Y,Z for an instance, or --actor alone for an actor")
		}
		return &events.StoryRequest{Level: f.level, Actor: f.key.Actor}, nil
	}
	at, errAt := typed.Coordinates(f.near)
	reach, err := typed.Radius(f.radius)
	switch err = cmp.Or(errAt, err); {
	case err != nil:
		return nil, program.Usagef("--near: %w", err)
	case len(at) != 3:
		return nil, program.Usagef("--near %q has %s; give X,Y,Z, as `coppice log --near X,Y` shows them", f.near, count(len(at), "number"))
	case reach == 0:
		return nil, program.Usagef("--radius is 0; give more, or name the instance with --actor and --component")
	case given("radius") && given("actor") && given("component"):
		return nil, program.Usagef("--actor and --component make the place an exact key; leave one of them out to search within --radius")
	}
	f.key.At = at
	return &events.StoryRequest{Level: f.level, Instance: f.key, Reach: reach}, nil
}

func (a *app) printStory(request *events.StoryRequest, story *events.Story, isTrimmed bool) error {
	if err := a.printOneStory(request, story, isTrimmed); err != nil {
		return err
	}
	for _, other := range story.Others {
		a.printf("")
		a.printf("also in this place:")
		if err := a.printOneStory(request, other, isTrimmed); err != nil {
			return err
		}
	}
	if story.OthersCut {
		a.printf("more has been in this place; `coppice log --near` has it")
	}
	return nil
}

func (a *app) printOneStory(request *events.StoryRequest, story *events.Story, isTrimmed bool) error {
	switch {
	case request.Area != "":
		a.printf("%s area %s", word(request.Level), word(request.Area))
	case request.Trigger != "":
		a.printf("%s trigger %s", word(request.Level), word(request.Trigger))
	default:
		a.printf("%s", describeThing(request.Level, request.Actor, story.Instance, story.Mesh))
	}
	switch {
	case story.Cut:
		a.printf("its oldest events are left out; `coppice log` has them")
	case len(story.Events) == 0 && isTrimmed:
		a.printf("no kept event concerns it")
	case len(story.Events) == 0:
		a.printf("no event concerns it")
	}
	err := a.printEvents(story.Events, false)
	a.printf("%s", story.Summary)
	return err
}

// describeThing names an instance or, without one, an actor.
func describeThing(level, actor string, key *events.InstanceKey, mesh string) string {
	if key == nil {
		return word(level) + " actor " + word(actor)
	}
	return word(level) + " " + word(key.Actor) + "/" + word(key.Component) + " (" + word(mesh) + ") " + describe(key.ProtoReflect(), "actor", "component")
}
