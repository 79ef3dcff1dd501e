package events

func (x *ShardStarted) check() *fault {
	lease := x.GetLease()
	if lease == 0 || lease >= minLease && lease <= maxLease {
		return nil
	}
	return faultf("lease", "%g is out of range; give %d to %d seconds, or leave it out", lease, minLease, maxLease)
}
