package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/coppice/coppice/internal/base/files"
)

const (
	// DefaultPartitions is how many partitions a new cluster has. Each is a Raft group in NATS, and a file on its followers.
	DefaultPartitions = 8
	// MostPartitions keeps a node's report small.
	MostPartitions = 256

	markerName   = "cluster.json"
	markerFormat = 1
)

// PartitionOf returns a world's partition. Stored data rests on it, so it must never change.
func PartitionOf(world string, partitions int) int {
	sum := sha256.Sum256([]byte(world))
	return int(binary.BigEndian.Uint64(sum[:]) % uint64(partitions))
}

// PartitionDir returns a partition's folder, which is an ordinary data folder.
func PartitionDir(data string, partition int) string {
	return filepath.Join(data, fmt.Sprintf("partition-%03d", partition))
}

// Marker says whose a node's data folder is.
type Marker struct {
	Format int `json:"format"`
	// Cluster is empty in a folder that was restored to begin a new cluster.
	Cluster    string `json:"cluster"`
	Partitions int    `json:"partitions"`
}

// ReadMarker returns nil for a folder that is no node's.
func ReadMarker(data string) (*Marker, error) {
	path, marker := filepath.Join(data, markerName), new(Marker)
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case json.Unmarshal(text, marker) != nil || marker.Partitions < 1:
		return nil, fmt.Errorf("%s is damaged; empty the folder, and the node copies its data from the others", path)
	case marker.Format > markerFormat:
		return nil, fmt.Errorf("%s has format %d, and this version of Coppice reads up to %d; upgrade Coppice", path, marker.Format, markerFormat)
	}
	return marker, nil
}

// Write puts the marker in a folder.
func (m Marker) Write(data string) error {
	if err := os.MkdirAll(data, 0o700); err != nil {
		return err
	}
	m.Format = markerFormat
	return files.Write(filepath.Join(data, markerName), 0o600, true, func(file *os.File) error { return json.NewEncoder(file).Encode(m) })
}

// HasFile reports whether a folder has a data file.
func HasFile(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, FileName))
	return err == nil
}
