package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
)

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show",
		Short: "Show what differs from a world's design",
		Long:  "Show what differs from a world's design, now or at a moment.\n\n" + momentHelp,
		Example: `  coppice show --world demo --level Forest
  coppice show --world demo --slot before-raid --json
  coppice show --world demo --at "2h ago"`,
	}
	world, asJSON, dates := requireWorld(cmd), jsonFlag(cmd), a.zoneFlag(cmd)
	request := new(events.StateRequest)
	cmd.Flags().StringArrayVar(&request.Levels, "level", nil, "only this `LEVEL` (repeatable)")
	cmd.Flags().StringVar(&request.Map, "map", "", "only the levels of this `MAP`")
	cmd.Flags().StringArrayVar(&request.Actors, "actor", nil, "only this `ACTOR`, in whichever level it is (repeatable)")
	cmd.Flags().StringArrayVar(&request.Players, "player", nil, "the record of this `PLAYER` (repeatable)")
	cmd.Flags().BoolVar(&request.WithAllPlayers, "all-players", false, "also every player's record")
	cmd.Flags().StringVar(&request.Slot, "slot", "", "as loading this `SLOT` would leave it")
	cmd.Flags().BoolVar(&request.Memory, "memory", false, "with --slot: it is a memory slot")
	cmd.Flags().BoolVar(&request.WithDesign, "with-design", false,
		"also give each component's design size, and each changed instance's design, present and distance moved")
	at := cmd.Flags().String("at", "", "as it was at this `MOMENT`, under the design and rules of then")
	cmd.MarkFlagsMutuallyExclusive("slot", "at")
	cmd.MarkFlagsMutuallyExclusive("player", "all-players")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkNames("--level", request.Levels...); err != nil {
			return err
		}
		if request.Memory && request.Slot == "" {
			return program.Usagef("--memory goes with --slot")
		}
		var moments []typedMoment
		if cmd.Flags().Changed("at") {
			moments = append(moments, typedMoment{"--at", *at})
		}
		c, seqs, err := a.connectAt(cmd.Context(), dates, *world, moments...)
		if err != nil {
			return err
		}
		if len(seqs) > 0 {
			request.AtSeq = &seqs[0]
		}
		state, err := c.State(cmd.Context(), *world, request)
		if err != nil {
			return err
		}
		a.warnOfUnknownNames(cmd.Context(), c, *world, namesWithoutRecords(request, state))
		if request.Map != "" && len(state.Levels) == 0 {
			a.warnOfUnknownMap(cmd.Context(), c, state.Design, request.Map)
		}
		if *asJSON {
			return a.printMessage(state)
		}
		a.printf("%s %s", *world, describeMoment(state))
		if !hasRecords(state) {
			a.printf("everything is as designed")
		}
		a.printState("", state)
		return nil
	}
	return cmd
}

func hasRecords(state *events.State) bool {
	return len(state.Levels)+len(state.GameRecords)+len(state.Players) > 0
}

func (a *app) printState(margin string, state *events.State) {
	a.printGameRecords(margin, state.GameRecords)
	a.printLevels(margin, state.Levels)
	for _, player := range state.Players {
		values := describe(player.ProtoReflect(), "player", "game_records")
		a.printf("%splayer %s %s", margin, word(player.Player), cmp.Or(values, "has no values"))
		a.printGameRecords(margin+"  ", player.GameRecords)
	}
}

func describeMoment(state *events.State) string {
	text := fmt.Sprintf("at seq %d: epoch %d", state.Seq, state.Epoch)
	if state.Design != "" {
		text += ", design " + shortHash(state.Design)
	}
	if state.PlayTime != nil {
		text += ", play time " + number(*state.PlayTime)
	}
	if state.GameTime != nil {
		text += ", game time " + number(*state.GameTime)
	}
	if state.RealTime != nil {
		text += ", real time " + number(*state.RealTime)
	}
	return text
}

// printLevels lists every record, with margin before each line.
func (a *app) printLevels(margin string, levels []*events.LevelState) {
	for _, level := range levels {
		if len(setFields(level.ProtoReflect())) == 1 {
			a.printf("%slevel %s is as designed", margin, word(level.Level))
			continue
		}
		a.printf("%slevel %s", margin, word(level.Level))
		for _, issue := range level.Issues {
			a.printf("%s  issue %s", margin, describeIssue(issue))
		}
		for _, component := range level.Components {
			a.printf("%s  %s/%s (%s): %s", margin, word(component.Actor), word(component.Component), word(component.Mesh), tally(component))
			a.printRecords(margin+"    ", component.ProtoReflect())
		}
		a.printRecords(margin+"  ", level.ProtoReflect(), "components", "issues")
	}
}

func tally(component *events.ComponentState) string {
	m := component.ProtoReflect()
	var parts []string
	said := []protoreflect.Name{"actor", "component", "mesh", "design"}
	for _, field := range recordLists(m) {
		parts = append(parts, fmt.Sprintf("%d %s", m.Get(field).List().Len(), field.Name()))
		said = append(said, field.Name())
	}
	if rest := describe(m, said...); rest != "" {
		parts = append(parts, rest)
	}
	if component.Design != nil {
		parts = append(parts, describeDesignSize(component.Design))
	}
	return strings.Join(parts, ", ")
}

func describeDesignSize(size *events.DesignSize) string {
	text := "of a design of " + count(int(size.Instances), "instance")
	if size.CustomCount > 0 {
		text += " with " + count(int(size.CustomCount), "custom value") + " each"
	}
	return text
}

// printRecords prints a line for each item of m's lists, under the list's name.
func (a *app) printRecords(margin string, m protoreflect.Message, except ...protoreflect.Name) {
	for _, field := range recordLists(m) {
		if slices.Contains(except, field.Name()) {
			continue
		}
		for list, i := m.Get(field).List(), 0; i < list.Len(); i++ {
			a.printRecord(margin, field.Name(), list.Get(i).Message())
		}
	}
}

// printRecord prints a record's line, and its larger parts below that.
func (a *app) printRecord(margin string, list protoreflect.Name, m protoreflect.Message) {
	line := func(except ...protoreflect.Name) { a.printf("%s%-9s %s", margin, list, describe(m, except...)) }
	switch record := m.Interface().(type) {
	case *events.ActorState:
		line("engine", "game_records")
		a.printEngineState(margin+"  ", record)
	case *events.InstanceState:
		line("design", "now")
		if record.Design != nil {
			a.printf("%s  design  %s", margin, describe(record.Design.ProtoReflect()))
			a.printf("%s  now     %s", margin, describe(record.Now.ProtoReflect()))
		}
	default:
		line()
	}
}

func recordLists(m protoreflect.Message) []protoreflect.FieldDescriptor {
	return slices.DeleteFunc(setFields(m), func(field protoreflect.FieldDescriptor) bool {
		return !field.IsList() || field.Message() == nil
	})
}
