package sequencer

// signal wakes one goroutine without ever blocking the sender. It remembers one wake-up, so none is lost. That one may
// be stale, so the receiver must look again at whatever it waits for.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
