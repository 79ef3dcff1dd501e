package projection

import (
	"testing"

	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func TestEveryKindOfEventHasARule(t *testing.T) {
	for _, kind := range kinds.All {
		if !batch.IsRegistered(kind) {
			t.Errorf("%s has no rule; call batch.Register for it, beside the code of its subject", kind.Name)
		}
	}
}
