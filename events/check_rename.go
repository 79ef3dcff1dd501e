package events

func (x *Rename) check() *fault {
	switch {
	case x.GetOf() == Renamed_unspecified:
		return faultf("of", "is missing: use level, actor, component, mesh, class, area or trigger")
	case x.From == "":
		return faultf("from", "is missing")
	case x.Of == Renamed_grid:
		return x.checkRegrid()
	case x.To == "" && x.ToLevel == "":
		return faultf("to", "is missing")
	case x.ToLevel != "" && (x.Of != Renamed_actor || x.Level == ""):
		return faultf("to_level", "moves an actor, and needs the level that it leaves")
	case x.Of == Renamed_level && x.Level != "":
		return faultf("level", "doesn't narrow the rename of a level; leave it out")
	case x.Actor != "" && x.Of != Renamed_component && x.Of != Renamed_mesh:
		return faultf("actor", "narrows only the rename of a component or mesh; leave it out")
	}
	return nil
}

func (x *Rename) checkRegrid() *fault {
	if x.To+x.ToLevel+x.Level+x.Actor != "" {
		return faultf("", "a new grid takes only from, the name of its map; leave out the rest")
	}
	return nil
}
