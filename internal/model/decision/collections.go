package decision

// ResetCollections has the build that was closed last put its map's parameter collections back to their defaults.
func (d *Draft) ResetCollections() {
	d.closing[len(d.closing)-1].GetLevelBuilt().CollectionsReset = true
}
