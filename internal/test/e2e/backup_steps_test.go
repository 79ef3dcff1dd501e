//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestTheStepsToKeepABackupAndRestoreFromIt(t *testing.T) {
	printed := runSteps(t, "Keep a backup that follows, and restore from it")
	_, afterRestore, _ := strings.Cut(printed, "restored to restored, and verified: 1 world")
	if !strings.Contains(printed, "sound: 1 world") || !strings.Contains(afterRestore, "clock_advanced") {
		t.Errorf("the steps print:\n%s", printed)
	}
}
