package outside

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

const (
	// chatTool is left out of the list of tools, which a program may hand to its model.
	chatTool        = "chat_completion"
	maxRequestBytes = 4 << 20
	// maxAsking bounds the requests that can be under way when the cap is reached.
	maxAsking = 4
)

// relay is how Thymus comes to measure what a program spends, and to tell an outage from its own failure.
func (s *session) relay(request []byte) ([]byte, error) {
	select {
	case s.asking <- struct{}{}:
		defer func() { <-s.asking }()
	case <-s.ctx.Done():
		return nil, tools.ErrSessionOver
	}
	reply, used, err := s.model.Relay(s.ctx, request)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used.Add(used)
	if outage := agent.OutageIn(err); outage != nil {
		s.outage = outage
		s.stop(outage)
	}
	return reply, err
}

// end is called as soon as the program has ended, with its own failure if it had one. Its usage is unknown
// if it asked nothing, since it may have asked elsewhere.
func (s *session) end(result agent.Result, failure error) (agent.Result, error) {
	failure = cmp.Or(context.Cause(s.ctx), failure)
	s.stop(nil)
	for range maxAsking {
		s.asking <- struct{}{}
	}
	if s.used != (llm.Tokens{}) {
		result.Usage = agent.UsageOf(s.model, s.used)
	}
	return result, cmp.Or(s.outage, failure)
}

func (s *session) callChat(request []byte) *mcp.CallToolResult {
	reply, err := s.relay(request)
	if err != nil {
		failed := new(mcp.CallToolResult)
		failed.SetError(err)
		return failed
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(reply)}}}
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
