// Package docker is the only importer of the Engine client. It speaks in plain types of its own, so
// that code above it can run on a recording as well.
package docker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
)

// An Engine is a connection to a Docker engine. It is safe for concurrent use.
type Engine struct {
	api  *client.Client
	Info Info

	clockAhead time.Duration // of this machine's
}

// Info says which engine this is.
type Info struct {
	Host       string `json:"host"`
	FoundBy    string `json:"found_by"`
	Version    string `json:"version"`
	APIVersion string `json:"api_version"` // as negotiated
	CPUs       int    `json:"cpus"`
}

func (i Info) String() string {
	return fmt.Sprintf("Docker %s at %s (%s)", i.Version, i.Host, i.FoundBy)
}

// Connect reaches the engine that the docker command would, or that of the named context.
func Connect(ctx context.Context, contextName string) (*Engine, error) {
	target, err := findEndpoint(contextName)
	if err != nil {
		return nil, err
	}
	api, err := client.New(append(target.options, client.WithAPIVersionFromEnv())...)
	if err != nil {
		return nil, fmt.Errorf("cannot use the Docker engine at %s (%s): %w", target.host, target.foundBy, err)
	}
	e := &Engine{api: api, Info: Info{Host: target.host, FoundBy: target.foundBy}}
	if err := e.greet(ctx); err != nil {
		return nil, errors.Join(err, api.Close())
	}
	return e, nil
}

func (e *Engine) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	ping, err := e.api.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true})
	if ping.APIVersion != "" && versions.LessThan(ping.APIVersion, client.MinAPIVersion) {
		return fmt.Errorf("the Docker engine at %s speaks API %s; upgrade it to one that speaks %s (Docker 19.03) or later", e.Info.Host, ping.APIVersion, client.MinAPIVersion)
	}
	var system client.SystemInfoResult
	if err == nil {
		system, err = e.api.Info(ctx, client.InfoOptions{})
	}
	if err != nil {
		return fmt.Errorf("no Docker engine answers at %s (%s): %w\nStart Docker, or choose an engine with DOCKER_HOST or --context; then run: thymus doctor", e.Info.Host, e.Info.FoundBy, err)
	}
	if system.Info.OSType != "linux" {
		return fmt.Errorf("the Docker engine at %s runs %s containers; switch it to Linux containers", e.Info.Host, system.Info.OSType)
	}
	e.Info.Version, e.Info.APIVersion, e.Info.CPUs = system.Info.ServerVersion, e.api.ClientVersion(), system.Info.NCPU
	if now, err := time.Parse(time.RFC3339Nano, system.Info.SystemTime); err == nil {
		e.clockAhead = time.Until(now)
	}
	return nil
}

// Close releases the connection.
func (e *Engine) Close() error { return e.api.Close() }

// IsNotFound reports whether an error means that there is no such object.
func IsNotFound(err error) bool { return errdefs.IsNotFound(err) }

// IsConflict reports whether an error means that the object's state forbids the call.
func IsConflict(err error) bool { return errdefs.IsConflict(err) }
