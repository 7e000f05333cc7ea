package agent

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/llm"
)

func TestAChangeOfAnyPromptChangesTheFingerprint(t *testing.T) {
	source, err := parser.ParseFile(token.NewFileSet(), "prompts.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := 0
	ast.Inspect(source, func(n ast.Node) bool {
		if v, ok := n.(*ast.ValueSpec); ok && strings.HasSuffix(v.Names[0].Name, "Prompt") {
			declared++
		}
		return true
	})
	if declared != len(prompts) {
		t.Errorf("there are %d prompts, and the fingerprint covers %d", declared, len(prompts))
	}

	models, err := llm.Open([]string{"ollama:small"}, llm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	m := Model{models[0]}
	before := m.Identity().Fingerprint
	for i, prompt := range prompts {
		switch p := prompt.(type) {
		case string:
			prompts[i] = p + "."
		case lesson:
			prompts[i] = lesson{p.task, p.examples[1:]}
		}
		if m.Identity().Fingerprint == before {
			t.Errorf("prompt %d is not in it", i)
		}
		prompts[i] = prompt
	}
}
