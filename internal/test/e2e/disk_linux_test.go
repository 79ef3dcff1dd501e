package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// disk stands between a child process and one of its files. A seccomp filter stops each of the child's
// writes and syncs until disk has answered, so the program under test is the real one, unchanged.
type disk struct {
	t    *testing.T
	path string
	// The step with this number gets fault or, for 0, has the power fail.
	step       int
	fault      unix.Errno
	powerFails func()
	reached    atomic.Bool

	// durable is what the platter holds, and dirty the pages that the next sync will add.
	durable []byte
	dirty   []int
	done    chan struct{}
}

const pageBytes = 4096

func newDisk(t *testing.T, path string, step int, fault unix.Errno, powerFails func()) *disk {
	d := &disk{t: t, path: path, step: step, fault: fault, powerFails: powerFails, done: make(chan struct{})}
	d.durable = d.cached()
	return d
}

func (d *disk) cached() []byte {
	data, err := os.ReadFile(d.path)
	if err != nil {
		d.t.Error(err)
	}
	return data
}

// start runs cmd from a thread that has the filter, and that ends with its goroutine.
func (d *disk) start(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		listener, err := stopCalls(unix.SYS_PWRITE64, unix.SYS_FDATASYNC, unix.SYS_FSYNC, unix.SYS_FTRUNCATE)
		if err == nil {
			err = cmd.Start()
		}
		if err == nil {
			go d.serve(listener, cmd.Process)
		}
		started <- err
	}()
	return <-started
}

func stopCalls(calls ...uint32) (listener int, err error) {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // The call's number.
	for i, call := range calls {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jt: uint8(len(calls) - i)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return 0, fmt.Errorf("seccomp, which needs Linux 5.19: %w", errno)
	}
	return int(fd), nil
}

// stopped and verdict are the kernel's seccomp_notif and seccomp_notif_resp.
type stopped struct {
	id         uint64
	thread, _  uint32
	call, _    uint32
	_          uint64
	parameters [6]uint64
}

type verdict struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func ioctl[T any](fd int, request uintptr, value *T) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(value)))
	return errno == 0
}

func (d *disk) serve(listener int, child *os.Process) {
	defer close(d.done)
	defer unix.Close(listener) //nolint:errcheck // It was only read.
	for steps := 0; child.Signal(unix.Signal(0)) == nil; {
		waiting, call := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}, stopped{}
		if _, err := unix.Poll(waiting, 5); err != nil || waiting[0].Revents&unix.POLLIN == 0 || !ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &call) {
			continue
		}
		answer := verdict{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", call.thread, call.parameters[0])); path == d.path {
			if steps++; steps != d.step {
				d.pass(&call)
			} else if d.reached.Store(true); d.fault == 0 {
				_ = child.Kill() // It may have ended already.
				d.powerFails()
				continue
			} else if answer.flags, answer.errno = 0, -int32(d.fault); call.call == unix.SYS_FDATASYNC || call.call == unix.SYS_FSYNC {
				d.dirty = nil // Linux takes the pages of a sync that failed for clean, and never writes them.
			}
		}
		ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer) // It fails if the child has been killed.
	}
}

func (d *disk) pass(call *stopped) {
	switch size, at := int(call.parameters[2]), int(call.parameters[3]); call.call {
	case unix.SYS_PWRITE64:
		for page := at / pageBytes; page*pageBytes < at+size; page++ {
			d.dirty = append(d.dirty, page)
		}
	case unix.SYS_FDATASYNC, unix.SYS_FSYNC:
		d.flush(d.dirty)
		d.dirty = nil
	}
}

func (d *disk) flush(pages []int) {
	cached := d.cached()
	d.durable = append(d.durable, make([]byte, max(len(cached)-len(d.durable), 0))...)
	for _, page := range pages {
		if at := page * pageBytes; at < len(cached) {
			copy(d.durable[at:], cached[at:min(at+pageBytes, len(cached))])
		}
	}
}

// losePower leaves the file as a power cut would, once the child is dead. survives, if set, picks unsynced pages that made it.
func (d *disk) losePower(survives func() bool) {
	<-d.done
	if survives != nil {
		d.flush(slices.DeleteFunc(d.dirty, func(int) bool { return !survives() }))
	}
	if err := errors.Join(os.Remove(d.path), os.WriteFile(d.path, d.durable, 0o600)); err != nil {
		d.t.Fatal(err)
	}
}
