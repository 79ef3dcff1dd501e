//go:build unix

package files

import "golang.org/x/sys/unix"

// Free returns how many more bytes this process may write to a folder's disk.
func Free(dir string) (uint64, error) {
	var stats unix.Statfs_t
	err := unix.Statfs(dir, &stats)
	return uint64(stats.Bavail) * uint64(stats.Bsize), err //nolint:unconvert // Their types differ from system to system.
}
