package files

import "golang.org/x/sys/windows"

// Free returns how many more bytes this process may write to a folder's disk.
func Free(dir string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
