//go:build s3

package e2e

import (
	"testing"

	"github.com/coppice/coppice/internal/test/s3test"
)

func TestALostFolderComesBackFromARealBucket(t *testing.T) {
	place, dir := s3test.Start(t)
	loseTheFolderUnderLoad(t, place, dir)
}
