package outside

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/tail"
)

// A Container is an agent that runs from an image. It speaks MCP on its standard input and output, which
// reach it on any engine, and need no network.
type Container struct {
	Image   string
	Network string // or empty for none
	Setup   Setup
	Labels  map[string]string // by which its owner can clean up after it

	engine  *docker.Engine
	imageID string
}

const containerMemory = 2 << 30

// Locate finds the image and the network on an engine. It must come before any other use.
func (c *Container) Locate(ctx context.Context, engine *docker.Engine) (err error) {
	c.engine = engine
	if c.imageID, err = engine.ImageID(ctx, c.Image); err != nil {
		return fmt.Errorf("the agent's image %q is not on the engine: %w\nBuild or pull it first", c.Image, err)
	}
	if c.Network == "" {
		return nil
	}
	objects, err := engine.Objects(ctx, "")
	exists := slices.ContainsFunc(objects, func(o docker.Object) bool { return o.Kind == docker.KindNetwork && o.Name == c.Network })
	if err == nil && (!exists || c.Network == "host") {
		err = fmt.Errorf("--agent-network is %q; name one of the engine's networks other than host, such as bridge", c.Network)
	}
	return err
}

// Identity covers the image's content, and its network and setup.
func (c *Container) Identity() agent.Identity {
	confinement := "in a container with no network"
	if c.Network != "" {
		confinement = "in a container on the network " + c.Network
	}
	return c.Setup.identify("image:"+c.Image, confinement, c.imageID)
}

// Work runs the image once, and removes its container.
func (c *Container) Work(ctx context.Context, brief tools.Brief, kit agent.Tools) (agent.Result, error) {
	s := c.Setup.newSession(ctx, brief, kit)
	defer s.stop(nil)
	log := tail.Buffer{Limit: maxLog}
	err := c.run(s, c.Setup.with(brief), &log)
	result := agent.Result{Log: c.Setup.secrets.Mask(log.String())}
	if _, exited := errors.AsType[*docker.ExitError](err); exited {
		err = crashed(err, result.Log)
	} else if err != nil && !errors.Is(err, errNotMCP) {
		err = fmt.Errorf("%w: run its container: %w", agent.ErrOutage, err)
	}
	return s.end(result, err)
}

var errNotMCP = errors.New("its standard output is not MCP; log to standard error")

func (c *Container) run(s *session, env []string, log io.Writer) error {
	starting, cancel := docker.Uninterrupted(s.ctx)
	defer cancel()
	id, err := c.engine.Create(starting, docker.Spec{
		Name: "thymus-agent-" + strings.ToLower(rand.Text()[:12]), Image: c.imageID, Env: env, Labels: c.Labels, Network: c.Network,
		Memory: containerMemory, Attached: true, Unchecked: true,
	})
	if err != nil {
		return err
	}
	defer func() {
		ending, cancel := docker.Uninterrupted(s.ctx)
		defer cancel()
		_ = c.engine.Remove(ending, docker.Object{Kind: docker.KindContainer, ID: id}) // its owner sweeps by label too
	}()
	pipes, err := c.engine.Pipes(s.ctx, id, log)
	if err != nil {
		return err
	}
	defer pipes.Close()
	defer context.AfterFunc(s.ctx, func() { _ = pipes.Close() })()
	if err := c.engine.Start(starting, id); err != nil {
		return err
	}
	if err := s.server.Run(s.ctx, &mcp.IOTransport{Reader: pipes, Writer: pipes}); err != nil && !pipes.Ended() {
		return fmt.Errorf("%w: %.200s", errNotMCP, c.Setup.secrets.Mask(err.Error()))
	}
	return c.engine.AwaitExit(s.ctx, id)
}
