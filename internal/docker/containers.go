package docker

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

// A Spec describes a confined container. It has no way to ask for privileges, ports or the host's files.
type Spec struct {
	Name, Image string
	Entrypoint  []string // or nil for the image's
	Command     []string
	User        string
	WorkingDir  string
	Env         []string
	Memory      int64 // bytes, or 0 for 256 MiB
	Labels      map[string]string
	Network     string   // or empty for none
	Aliases     []string // on that network
	Sealed      bool     // the engine asks nobody else for a name that it does not know
	Disks       []Disk
	Volumes     map[string]string // by the path that each is mounted at
	Restart     string            // a restart policy, as docker run takes it

	HealthCommand string      // for the shell, or empty for the image's
	HealthArgv    []string    // instead, with no shell
	Health        Healthcheck // its timing
	Unchecked     bool        // even if the image has a healthcheck
	Attached      bool        // its input stays open for its Pipes
}

// A Disk is a file system in memory. It is empty each time that its container starts.
type Disk struct {
	Path     string `json:"path"`
	KiB      int    `json:"kib"`
	Inodes   int    `json:"inodes"`
	ReadOnly bool   `json:"read_only,omitempty"`
}

func (d Disk) options() string {
	options := fmt.Sprintf("size=%dk,nr_inodes=%d,mode=1777", d.KiB, d.Inodes)
	if d.ReadOnly {
		options += ",ro"
	}
	return options
}

const stopTimeout = 1 // seconds

// ParseRestartPolicy reads a policy as docker run takes it.
func ParseRestartPolicy(text string) (name string, retries int, err error) {
	name, count, limited := strings.Cut(text, ":")
	if limited {
		retries, err = strconv.Atoi(count)
	}
	policy := container.RestartPolicy{Name: container.RestartPolicyMode(name), MaximumRetryCount: retries}
	if err != nil || limited && !policy.IsOnFailure() || container.ValidateRestartPolicy(policy) != nil {
		return "", 0, fmt.Errorf("%q is not a restart policy; choose no, always, unless-stopped or on-failure[:N]", text)
	}
	return name, retries, nil
}

// Create creates a container, and returns its id.
func (e *Engine) Create(ctx context.Context, s Spec) (string, error) {
	policy, retries, err := ParseRestartPolicy(s.Restart)
	if err != nil {
		return "", err
	}
	config := &container.Config{
		Image: s.Image, Entrypoint: s.Entrypoint, Cmd: s.Command, User: s.User, WorkingDir: s.WorkingDir, Env: s.Env, Labels: s.Labels, StopTimeout: new(stopTimeout),
		OpenStdin: s.Attached, StdinOnce: s.Attached, AttachStdin: s.Attached, NetworkDisabled: s.Network == "",
	}
	config.Healthcheck = s.healthcheck()
	host := &container.HostConfig{
		NetworkMode:   "none",
		RestartPolicy: container.RestartPolicy{Name: container.RestartPolicyMode(policy), MaximumRetryCount: retries},
		Resources:     LimitsWith(s.Memory).resources(), Tmpfs: map[string]string{},
		CapDrop: []string{"NET_RAW", "MKNOD"}, SecurityOpt: []string{"no-new-privileges"},
		LogConfig: container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "10m", "max-file": "2"}},
	}
	var networking *network.NetworkingConfig
	if s.Network != "" {
		host.NetworkMode = container.NetworkMode(s.Network)
		networking = &network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{s.Network: {Aliases: s.Aliases}}}
	}
	if s.Sealed {
		// Before 26.0 the engine may pass questions from an internal network to the host's resolver. This one is the container itself.
		host.DNS = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	}
	for _, disk := range s.Disks {
		host.Tmpfs[disk.Path] = disk.options()
	}
	for path, volume := range s.Volumes {
		host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeVolume, Source: volume, Target: path})
	}
	created, err := e.api.ContainerCreate(ctx, client.ContainerCreateOptions{Name: s.Name, Config: config, HostConfig: host, NetworkingConfig: networking})
	return created.ID, err
}

func (s *Spec) healthcheck() *container.HealthConfig {
	h := &container.HealthConfig{Interval: s.Health.Interval, Timeout: s.Health.Timeout, StartPeriod: s.Health.StartPeriod, Retries: s.Health.Retries}
	switch {
	case s.HealthCommand != "":
		h.Test = []string{"CMD-SHELL", s.HealthCommand}
	case len(s.HealthArgv) > 0:
		h.Test = append([]string{"CMD"}, s.HealthArgv...)
	case s.Unchecked:
		h.Test = []string{"NONE"}
	default:
		return nil
	}
	return h
}

// Start starts a container.
func (e *Engine) Start(ctx context.Context, id string) error {
	_, err := e.api.ContainerStart(ctx, id, client.ContainerStartOptions{})
	return err
}

// Stop stops a container, within its own stop timeout.
func (e *Engine) Stop(ctx context.Context, id string) error {
	_, err := e.api.ContainerStop(ctx, id, client.ContainerStopOptions{})
	return err
}

// Kill sends SIGKILL.
func (e *Engine) Kill(ctx context.Context, id string) error {
	_, err := e.api.ContainerKill(ctx, id, client.ContainerKillOptions{})
	return err
}

// Restart restarts a container, and honours its own stop timeout.
func (e *Engine) Restart(ctx context.Context, id string) error {
	_, err := e.api.ContainerRestart(ctx, id, client.ContainerRestartOptions{})
	return err
}

// RestartAtOnce gives the container no time to stop.
func (e *Engine) RestartAtOnce(ctx context.Context, id string) error {
	_, err := e.api.ContainerRestart(ctx, id, client.ContainerRestartOptions{Timeout: new(0)})
	return err
}

// RemoveIfStopped fails with a conflict if the container is running.
func (e *Engine) RemoveIfStopped(ctx context.Context, id string) error {
	_, err := e.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{RemoveVolumes: true})
	return err
}

// AwaitExit waits until a container is not running, and fails unless its status was 0.
func (e *Engine) AwaitExit(ctx context.Context, id string) error {
	wait := e.api.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case err := <-wait.Error:
		return err
	case result := <-wait.Result:
		return exitError(int(result.StatusCode), "")
	}
}

// An ExitError is a status other than 0.
type ExitError struct {
	status int
	output string
}

func (e *ExitError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("exit status %d %.300s", e.status, e.output))
}

func exitError(status int, output string) error {
	if status == 0 {
		return nil
	}
	return &ExitError{status, output}
}

// Exec runs a command in a container, and fails unless its status is 0.
func (e *Engine) Exec(ctx context.Context, id string, argv ...string) error {
	created, err := e.api.ExecCreate(ctx, id, client.ExecCreateOptions{Cmd: argv, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return err
	}
	stream, err := e.api.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	var output bytes.Buffer
	if _, err := stdcopy.StdCopy(&output, &output, io.LimitReader(stream.Reader, 1<<20)); err != nil {
		return err
	}
	// The stream can end a moment before the engine knows the status.
	for {
		result, err := e.api.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		if err != nil {
			return err
		}
		if !result.Running {
			return exitError(result.ExitCode, output.String())
		}
		time.Sleep(20 * time.Millisecond)
	}
}
