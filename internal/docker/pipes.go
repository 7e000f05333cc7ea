package docker

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"
)

// Pipes write to a container's standard input, and read its standard output.
type Pipes struct {
	stream client.ContainerAttachResult
	stdout *io.PipeReader
	copied chan struct{}
	ended  atomic.Bool
}

// Pipes connects to an Attached container, whose input stays open until they are closed or this process dies.
func (e *Engine) Pipes(ctx context.Context, id string, stderr io.Writer) (*Pipes, error) {
	stream, err := e.api.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return nil, err
	}
	stdout, feed := io.Pipe()
	p := &Pipes{stream: stream, stdout: stdout, copied: make(chan struct{})}
	go func() {
		defer close(p.copied)
		_, err := stdcopy.StdCopy(feed, stderr, stream.Reader)
		feed.CloseWithError(err)
	}()
	return p, nil
}

func (p *Pipes) Read(b []byte) (int, error) {
	n, err := p.stdout.Read(b)
	if err != nil && !errors.Is(err, io.ErrClosedPipe) {
		p.ended.Store(true)
	}
	return n, err
}

// Write drops what a container is no longer there to read. Read reports its end.
func (p *Pipes) Write(b []byte) (int, error) {
	_, _ = p.stream.Conn.Write(b)
	return len(b), nil
}

// Ended reports whether the output was read to its end.
func (p *Pipes) Ended() bool { return p.ended.Load() }

// Close returns once nothing more will be written to stderr.
func (p *Pipes) Close() error {
	err := p.stdout.Close()
	p.stream.Close()
	<-p.copied
	return err
}
