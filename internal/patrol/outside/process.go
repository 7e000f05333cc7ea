package outside

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/tail"
)

// A Process is an agent that runs on this machine, and finds its tools at $THYMUS_MCP_URL.
type Process struct {
	argv         []string
	files        []file
	setup        Setup
	name, digest string
}

// NewProcess splits a command into words as a shell would, and expands nothing.
func NewProcess(command string, setup Setup) (*Process, error) {
	argv, err := shellquote.Split(command)
	if err != nil || len(argv) == 0 {
		return nil, errors.New(`exec: needs a command with its quotes closed, such as --agent 'exec:python3 agent.py'`)
	}
	name := "exec:" + strings.Join(setup.secrets.Arguments(argv), " ")
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, fmt.Errorf("the agent %s cannot run: %w", name, err)
	}
	files := filesAmong(append([]string{program}, argv[1:]...))
	content, err := digestFiles(files)
	if err != nil {
		return nil, fmt.Errorf("take the fingerprint of %s: %w", name, err)
	}
	digest := agent.Fingerprint(argv, content)
	argv[0] = program
	return &Process{argv: argv, files: files, setup: setup, name: name, digest: digest}, nil
}

// Identity covers the command, the files that it names, and its setup.
func (p *Process) Identity() agent.Identity {
	return p.setup.identify(p.name, agent.Unconfined, p.digest)
}

// Work runs the program once. Nothing that it started outlives the session.
func (p *Process) Work(ctx context.Context, brief tools.Brief, kit agent.Tools) (agent.Result, error) {
	if err := checkUnchanged(p.files); err != nil {
		return agent.Result{}, fmt.Errorf("%w: %w", agent.ErrOutage, err)
	}
	s := p.setup.newSession(ctx, brief, kit)
	defer s.stop(nil)
	url, err := s.listen()
	if err != nil {
		return agent.Result{}, fmt.Errorf("%w: serve MCP: %w", agent.ErrOutage, err)
	}
	words, log := tail.Buffer{Limit: maxWords}, tail.Buffer{Limit: maxLog}
	cmd := exec.CommandContext(s.ctx, p.argv[0], p.argv[1:]...)
	cmd.Env = append(p.setup.with(brief), "THYMUS_MCP_URL="+url+"/mcp")
	if s.model != nil {
		cmd.Env = append(cmd.Env, "OPENAI_BASE_URL="+url+"/v1", "OPENAI_API_KEY=unused")
	}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = &words, &log, time.Second, ownGroup()
	if err := cmd.Start(); err != nil {
		return agent.Result{}, fmt.Errorf("%w: %w", agent.ErrOutage, err)
	}
	err = cmd.Wait()
	killGroup(cmd.Process)

	// Shapes are masked later, by whoever knows which words must not be lost.
	result := agent.Result{Analysis: p.setup.secrets.MaskKnown(strings.TrimSpace(words.String())), Log: p.setup.secrets.Mask(log.String())}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return s.end(result, nil)
	}
	return s.end(result, crashed(err, result.Log))
}

// listen serves the session until it ends. The path is its key, since every client can be given a URL.
func (s *session) listen() (url string, err error) {
	listener, err := new(net.ListenConfig).Listen(s.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	path, routes := "/"+rand.Text(), http.NewServeMux()
	if s.model != nil {
		routes.HandleFunc("POST "+path+"/v1/chat/completions", s.serveChat)
	}
	routes.Handle(path+"/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}))
	server := &http.Server{Handler: http.NewCrossOriginProtection().Handler(routes), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends only when closed
	context.AfterFunc(s.ctx, func() { _ = server.Close() })
	return "http://" + listener.Addr().String() + path, nil
}
