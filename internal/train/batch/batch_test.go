package batch

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/thymus-ops/thymus/immunoorg"
)

func FuzzOrders(f *testing.F) {
	shared, err := os.Create(filepath.Join(f.TempDir(), "shared"))
	if err != nil {
		f.Fatal(err)
	}
	defer shared.Close()
	b, err := newBatch(shared, immunoorg.Config{Level: 2}, 1)
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte("\x00\x00\x00\x00\x00\x00\x00\x00\x01\x03\x01\x00\x02\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, orders []byte) {
		clear(b.orders)
		b.orders[8] = reset
		for b.obeyAll() == nil && len(orders) > 0 {
			if reward := math.Float64frombits(binary.LittleEndian.Uint64(b.rewards)); !(reward >= 0 && reward <= 1) {
				t.Fatal(reward)
			}
			orders = orders[copy(b.orders, orders):]
		}
	})
}
