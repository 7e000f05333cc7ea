package outside

import (
	"context"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// A session is one job's tools, as an MCP server.
type session struct {
	server *mcp.Server
	ctx    context.Context // done once the program must stop
	stop   context.CancelCauseFunc

	model  *llm.Model    // or nil
	asking chan struct{} // holds a place for each request to the model
	mu     sync.Mutex
	used   llm.Tokens
	outage error
}

func (u Setup) newSession(ctx context.Context, brief tools.Brief, kit agent.Tools) *session {
	s := &session{model: u.model, asking: make(chan struct{}, maxAsking), server: mcp.NewServer(&mcp.Implementation{Name: "thymus", Version: "1"}, &mcp.ServerOptions{
		Instructions: Prompt(brief), Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})}
	s.ctx, s.stop = context.WithCancelCause(ctx)

	// A call runs under the session's context, so that a client that hangs up is not taken for an outage.
	handle := func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call, err := kit.Call(s.ctx, request.Params.Name, u.secrets.JSON(request.Params.Arguments))
		if err != nil {
			s.stop(err)
			return nil, tools.ErrSessionOver
		}
		return &mcp.CallToolResult{
			Content:           []mcp.Content{&mcp.TextContent{Text: call.Text()}},
			StructuredContent: map[string]any{"call": call.Number, "output": call.Output}, IsError: call.Failed,
		}, nil
	}
	for _, t := range kit.Offered() {
		s.server.AddTool(&mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Input, Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: tools.Reads(t.Name), DestructiveHint: new(false), OpenWorldHint: new(false),
		}}, handle)
	}
	// The SDK would refuse an unknown tool itself, and the attempt would be missing from the transcript.
	s.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			switch call, isCall := request.(*mcp.CallToolRequest); {
			case !isCall || slices.ContainsFunc(kit.Offered(), func(t tools.Tool) bool { return t.Name == call.Params.Name }):
				return next(ctx, method, request)
			case call.Params.Name == chatTool && s.model != nil:
				return s.callChat(call.Params.Arguments), nil
			default:
				return handle(ctx, call)
			}
		}
	})
	return s
}
