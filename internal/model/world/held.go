package world

// Hands tells which of a level's actors a player holds, themselves or by an ancestor (A4). It keeps its answers,
// so a long chain of parents costs by its length. They are good until a holder or a parent changes.
type Hands struct {
	world *World
	level string
	known map[string]bool
}

// HandsIn returns those of a level.
func (w *World) HandsIn(level string) Hands {
	return Hands{world: w, level: level, known: map[string]bool{}}
}

// Hold reports whether a player holds an actor. Nobody holds "".
func (h Hands) Hold(name string) (bool, error) {
	var line []string
	held, settled := h.known[name]
	for name != "" && !settled && !held {
		actor, err := h.world.FindActor(h.level, name)
		if err != nil {
			return false, err
		}
		line = append(line, name)
		h.known[name] = false // An update can make a loop of parents, which then ends here.
		name = actor.Parent()
		held, settled = h.known[name]
		held = held || actor.State().GetHeldBy() != ""
	}
	for _, member := range line {
		h.known[member] = held
	}
	return held, nil
}
