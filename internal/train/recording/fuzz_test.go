package recording

import (
	"bytes"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"format":"` + Format + `","seed":1}` + "\n" + `{"action":{},"reward":0.5,"text":"a"}` + "\n" + `{"truth":{"weak":["a"]},"metrics":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var last Frame
		if h, err := Read(bytes.NewReader(data), func(f Frame) { last = f }); err == nil && (h.Format != Format || last.Metrics == nil) {
			t.Errorf("part of an episode was taken for the whole: %+v", last)
		}
	})
}
