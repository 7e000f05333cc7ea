// Package lab builds, breaks, probes and removes labs. It is the ground truth of a run, and reaches
// labs only through the Engine API.
package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// Every object that Thymus creates has the campaign label. Their values are random, and give nothing away.
const (
	campaignLabel = tools.CampaignLabel
	labLabel      = tools.OwnLabels + "lab"
)

// A Site is a campaign's presence on an engine: a lease that shows it is alive, and the event stream
// that its labs share.
type Site struct {
	Engine *docker.Engine
	Shared bool // it held others' containers when the campaign began
	id     string

	lease    *docker.Pipes
	stop     context.CancelFunc
	watching sync.WaitGroup

	mu        sync.Mutex
	journals  map[string]*journal // by lab token
	residents map[string]resident // by container id
}

// Open starts a campaign's presence. One of the images must have /bin/sh, to hold the lease.
func Open(ctx context.Context, engine *docker.Engine, images []string, shared bool) (*Site, error) {
	s := &Site{Engine: engine, Shared: shared, journals: map[string]*journal{}, residents: map[string]resident{}}
	var watchCtx context.Context
	watchCtx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	next := engine.Events(watchCtx)
	s.watching.Go(func() { s.watch(watchCtx, next) })

	// Another process's clean may remove a lease that has not started yet, and then all else with its id.
	const tries = 5
	var err error
	for i := 0; i < tries*len(images) && (i == 0 || ctx.Err() == nil); i++ {
		s.id = strings.ToLower(rand.Text()[:12])
		if err = s.takeLease(ctx, images[i%len(images)]); err == nil {
			return s, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("start a container to show that the campaign is alive, which needs an image with /bin/sh: %w", errors.Join(err, ctx.Err())), s.Close(ctx))
}

// Labels mark an object as the campaign's, to be removed with it.
func (s *Site) Labels() map[string]string { return map[string]string{campaignLabel: s.id} }

// Scratch makes a temporary folder, which Clean removes if the campaign dies.
func (s *Site) Scratch() (string, error) { return os.MkdirTemp("", leaseName(s.id)+"-") }

// takeLease starts a container that runs for as long as this process holds its input open. However
// the process ends, on whichever machine, the engine then shows that it has.
func (s *Site) takeLease(ctx context.Context, image string) error {
	ctx, cancel := docker.Uninterrupted(ctx)
	defer cancel()
	id, err := s.Engine.Create(ctx, docker.Spec{
		Name: leaseName(s.id), Image: image, Entrypoint: []string{"/bin/sh", "-c", "read line"}, Attached: true, Unchecked: true,
		Labels: s.Labels(),
	})
	if err != nil {
		return err
	}
	lease, err := s.Engine.Pipes(context.WithoutCancel(ctx), id, io.Discard)
	if err == nil {
		if err = s.Engine.Start(ctx, id); err == nil {
			s.lease = lease
			return nil
		}
		_ = lease.Close()
	}
	return errors.Join(err, s.Engine.Remove(ctx, docker.Object{Kind: docker.KindContainer, ID: id}))
}

// Close removes all that the campaign still has, even if ctx is done.
func (s *Site) Close(ctx context.Context) error {
	ctx, cancel := docker.Uninterrupted(ctx)
	defer cancel()
	_, err := sweep(ctx, s.Engine, campaignLabel+"="+s.id)
	if s.lease != nil {
		_ = s.lease.Close()
	}
	s.stop()
	s.watching.Wait()
	return err
}
