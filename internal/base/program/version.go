package program

import "runtime/debug"

// release is set by the linker, in ops/release.
var release string

// Version returns the running program's.
func Version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
