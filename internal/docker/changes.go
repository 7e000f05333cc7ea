package docker

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// Uninterrupted lets a call that changes the engine finish after ctx is done. Abandoned, it could take
// effect after the cleanup that was meant to undo it.
func Uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
}

// Limits bound what a container may use. Zero is no limit or, in a change, no change.
type Limits struct {
	Memory        int64 // bytes
	MemoryAndSwap int64 // or -1 for any amount of swap
	NanoCPUs      int64
	Processes     int64
}

// The limits of a container that Thymus creates.
const (
	usualMemory  = 256 << 20
	MaxCPUs      = 1
	MaxProcesses = 256
)

// LimitsWith returns those limits, with some bytes of memory, or 0 for the usual.
func LimitsWith(memory int64) Limits {
	memory = cmp.Or(memory, usualMemory)
	return Limits{Memory: memory, MemoryAndSwap: memory, NanoCPUs: MaxCPUs * 1e9, Processes: MaxProcesses}
}

func (l Limits) resources() container.Resources {
	r := container.Resources{Memory: l.Memory, MemorySwap: l.MemoryAndSwap, NanoCPUs: l.NanoCPUs}
	if l.Processes != 0 {
		r.PidsLimit = &l.Processes
	}
	return r
}

func limitsOf(r *container.Resources) Limits {
	l := Limits{Memory: r.Memory, MemoryAndSwap: r.MemorySwap, NanoCPUs: r.NanoCPUs}
	if r.PidsLimit != nil {
		l.Processes = max(0, *r.PidsLimit)
	}
	return l
}

// SetLimits changes a container's limits.
func (e *Engine) SetLimits(ctx context.Context, id string, limits Limits) error {
	_, err := e.api.ContainerUpdate(ctx, id, client.ContainerUpdateOptions{Resources: new(limits.resources())})
	return err
}

// Pause freezes a container's processes.
func (e *Engine) Pause(ctx context.Context, id string) error {
	_, err := e.api.ContainerPause(ctx, id, client.ContainerPauseOptions{})
	return err
}

// Unpause lets them go on.
func (e *Engine) Unpause(ctx context.Context, id string) error {
	_, err := e.api.ContainerUnpause(ctx, id, client.ContainerUnpauseOptions{})
	return err
}

// WriteFiles puts text at absolute paths in a container, which need not be running. A script can be executed.
func (e *Engine) WriteFiles(ctx context.Context, id string, files map[string]string) error {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: strings.TrimPrefix(path, "/"), Mode: 0o644, Size: int64(len(files[path]))}
		if strings.HasPrefix(files[path], "#!") {
			header.Mode = 0o755
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		if _, err := w.Write([]byte(files[path])); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	_, err := e.api.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: "/", Content: &archive})
	return err
}
