package docker

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

// An Object is a container, volume, network or image.
type Object struct {
	Kind     string
	ID, Name string
	Labels   map[string]string
	Volumes  []string // that a container mounts
}

// The kinds of object.
const (
	KindContainer = "container"
	KindVolume    = "volume"
	KindNetwork   = "network"
	KindImage     = "image"
)

// Objects lists the containers, volumes and networks that have a label, in an order in which they can
// be removed. With no label it lists all of them, and the images too.
func (e *Engine) Objects(ctx context.Context, label string) ([]Object, error) {
	containers, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: labelled(label)})
	if err != nil {
		return nil, err
	}
	volumes, err := e.api.VolumeList(ctx, client.VolumeListOptions{Filters: labelled(label)})
	if err != nil {
		return nil, err
	}
	networks, err := e.api.NetworkList(ctx, client.NetworkListOptions{Filters: labelled(label)})
	if err != nil {
		return nil, err
	}
	var all []Object
	for _, c := range containers.Items {
		o := Object{Kind: KindContainer, ID: c.ID, Name: strings.TrimPrefix(strings.Join(c.Names, " "), "/"), Labels: c.Labels}
		for _, m := range c.Mounts {
			o.Volumes = append(o.Volumes, m.Name)
		}
		all = append(all, o)
	}
	for _, v := range volumes.Items {
		all = append(all, Object{Kind: KindVolume, ID: v.Name, Name: v.Name, Labels: v.Labels})
	}
	for _, n := range networks.Items {
		all = append(all, Object{Kind: KindNetwork, ID: n.ID, Name: n.Name, Labels: n.Labels})
	}
	if label != "" {
		return all, nil
	}
	images, err := e.api.ImageList(ctx, client.ImageListOptions{})
	for _, i := range images.Items {
		all = append(all, Object{Kind: KindImage, ID: i.ID, Name: strings.Join(i.RepoTags, " ")})
	}
	return all, err
}

// Remove removes a container by force, with its anonymous volumes; or a volume; or a network. One
// that is already gone is no error.
func (e *Engine) Remove(ctx context.Context, o Object) (err error) {
	switch o.Kind {
	case KindContainer:
		_, err = e.api.ContainerRemove(ctx, o.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	case KindVolume:
		_, err = e.api.VolumeRemove(ctx, o.ID, client.VolumeRemoveOptions{})
	case KindNetwork:
		err = e.removeNetwork(ctx, o.ID)
	default:
		err = errors.New("images are never removed")
	}
	if err != nil && !IsNotFound(err) {
		return fmt.Errorf("remove %s %s: %w", o.Kind, o.Name, err)
	}
	return nil
}

// removeNetwork first drops any endpoint that is left. The engine leaks one for a container that was
// connected while it was restarting.
func (e *Engine) removeNetwork(ctx context.Context, id string) error {
	if _, err := e.api.NetworkRemove(ctx, id, client.NetworkRemoveOptions{}); err == nil || IsNotFound(err) {
		return err
	}
	found, err := e.api.NetworkInspect(ctx, id, client.NetworkInspectOptions{})
	if err != nil {
		return err
	}
	for _, endpoint := range found.Network.Containers {
		_, _ = e.api.NetworkDisconnect(ctx, id, client.NetworkDisconnectOptions{Container: endpoint.Name, Force: true}) // a failure shows below
	}
	_, err = e.api.NetworkRemove(ctx, id, client.NetworkRemoveOptions{})
	return err
}

// CreateVolume creates a local volume.
func (e *Engine) CreateVolume(ctx context.Context, name string, labels map[string]string) error {
	_, err := e.api.VolumeCreate(ctx, client.VolumeCreateOptions{Name: name, Labels: labels})
	return err
}

// ErrSubnetTaken means that another network overlaps the subnet.
var ErrSubnetTaken = errors.New("the subnet is taken")

// CreateNetwork creates a network that reaches nothing outside itself. The host has no address on it,
// so its containers cannot reach the host's services either.
func (e *Engine) CreateNetwork(ctx context.Context, name string, subnet netip.Prefix, labels map[string]string) error {
	_, err := e.api.NetworkCreate(ctx, name, client.NetworkCreateOptions{
		Driver: "bridge", Internal: true, Labels: labels, IPAM: &network.IPAM{Config: []network.IPAMConfig{{Subnet: subnet}}},
		Options: map[string]string{"com.docker.network.bridge.inhibit_ipv4": "true"},
	})
	if err != nil && strings.Contains(err.Error(), "overlap") {
		return fmt.Errorf("%w: %w", ErrSubnetTaken, err)
	}
	return err
}

// Attach connects a container to a network, where it also answers to the aliases.
func (e *Engine) Attach(ctx context.Context, networkName, id string, aliases ...string) error {
	_, err := e.api.NetworkConnect(ctx, networkName, client.NetworkConnectOptions{Container: id, EndpointConfig: &network.EndpointSettings{Aliases: aliases}})
	return err
}

// Detach disconnects a container from a network.
func (e *Engine) Detach(ctx context.Context, network, id string) error {
	_, err := e.api.NetworkDisconnect(ctx, network, client.NetworkDisconnectOptions{Container: id})
	return err
}

// ImageID returns the id of an image that the engine holds.
func (e *Engine) ImageID(ctx context.Context, ref string) (string, error) {
	image, err := e.api.ImageInspect(ctx, ref)
	return image.ID, err
}

// HealthTestOf returns the healthcheck that an image declares, as a Dockerfile's or Compose file's test, or nil.
func (e *Engine) HealthTestOf(ctx context.Context, ref string) ([]string, error) {
	image, err := e.api.ImageInspect(ctx, ref)
	if err != nil || image.Config == nil || image.Config.Healthcheck == nil {
		return nil, err
	}
	return image.Config.Healthcheck.Test, nil
}

// Pull fetches a public image.
func (e *Engine) Pull(ctx context.Context, ref string) error {
	progress, err := e.api.ImagePull(ctx, ref, client.ImagePullOptions{})
	if err != nil {
		return err
	}
	defer progress.Close()
	for message, err := range progress.JSONMessages(ctx) {
		if err != nil {
			return err
		}
		if message.Error != nil {
			return message.Error
		}
	}
	return nil
}
