package natsserver

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
)

// logger passes the server's log to slog. It keeps a fatal error for Start to
// return, where the server's own logger would exit the process.
type logger struct {
	log   *slog.Logger
	fatal chan error
}

func newLogger(log *slog.Logger) *logger {
	return &logger{cmp.Or(log, slog.New(slog.DiscardHandler)), make(chan error, 1)}
}

func (l *logger) Fatalf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	for _, arg := range args {
		if cause, ok := arg.(error); ok {
			if failed, ok := errors.AsType[*os.SyscallError](cause); ok {
				err = failed.Err
			}
		}
	}
	select {
	case l.fatal <- err:
	default:
	}
}

func (l *logger) Errorf(format string, args ...any) {
	l.log.Error("nats: " + fmt.Sprintf(format, args...))
}
func (l *logger) Warnf(format string, args ...any) {
	l.log.Warn("nats: " + fmt.Sprintf(format, args...))
}
func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
