package docker

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/thymus-ops/thymus/internal/tail"
)

// maxLogBytes is the most of a container's output that is kept.
const maxLogBytes = 32 << 20

// Logs returns a container's last lines of output, from both streams.
func (e *Engine) Logs(ctx context.Context, c *Container, lines int) (string, error) {
	return e.logs(ctx, c, lines, "")
}

// CountRecentLines counts the lines that a container has just written, up to a limit.
func (e *Engine) CountRecentLines(ctx context.Context, c *Container, within time.Duration, limit int) (int, error) {
	since := time.Now().Add(e.clockAhead - within)
	text, err := e.logs(ctx, c, limit, fmt.Sprintf("%d.%09d", since.Unix(), since.Nanosecond()))
	return strings.Count(text, "\n"), err
}

func (e *Engine) logs(ctx context.Context, c *Container, lines int, since string) (string, error) {
	stream, err := e.api.ContainerLogs(ctx, c.ID, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: strconv.Itoa(lines), Since: since})
	if err != nil {
		return "", err
	}
	defer stream.Close()
	out := tail.Buffer{Limit: maxLogBytes}
	if c.terminal {
		_, err = io.Copy(&out, stream)
	} else {
		_, err = stdcopy.StdCopy(&out, &out, stream)
	}
	return out.String(), err
}
