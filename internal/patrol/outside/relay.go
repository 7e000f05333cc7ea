package outside

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
)

const (
	// chatTool is left out of the list of tools, which a program may hand to its model.
	chatTool        = "chat_completion"
	maxRequestBytes = 4 << 20
)

// relay is how Thymus comes to measure what a program spends, and to tell an outage from its own failure.
func (s *session) relay(request []byte) ([]byte, error) {
	s.asking.RLock()
	defer s.asking.RUnlock()
	reply, used, err := s.model.Relay(s.ctx, request)
	if errors.Is(err, llm.ErrOutage) || errors.Is(err, llm.ErrSpent) {
		s.stop(fmt.Errorf("%w: %w", agent.ErrOutage, err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used.Add(used)
	return reply, err
}

// usage waits for requests that are under way. It is unknown for a program that made none, since that may have asked elsewhere.
func (s *session) usage() *agent.Usage {
	s.asking.Lock()
	defer s.asking.Unlock()
	if s.used.Input == 0 {
		return nil
	}
	return agent.UsageOf(s.model, s.used)
}

func (s *session) callChat(request []byte) *mcp.CallToolResult {
	reply, err := s.relay(request)
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(reply)}}}
	if err != nil {
		result = new(mcp.CallToolResult)
		result.SetError(err)
	}
	return result
}

func (s *session) serveChat(w http.ResponseWriter, r *http.Request) {
	var reply []byte
	var wants struct{ Stream bool }
	request, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err == nil {
		err = json.Unmarshal(request, &wants)
	}
	if err == nil {
		reply, err = s.relay(request)
	}
	contentType, status := "application/json", http.StatusOK
	if err == nil && wants.Stream {
		contentType = "text/event-stream"
		reply, err = llm.AsStream(reply)
	}
	if err != nil {
		contentType, status = "application/json", http.StatusBadRequest
		reply, _ = json.Marshal(map[string]any{"error": map[string]string{"message": err.Error()}}) // it cannot fail
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(reply) // the program may have gone
}
