package lab

import (
	"context"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/docker"
)

// An Inventory is the engine's objects that are not Thymus's.
type Inventory []docker.Object

// TakeInventory lists the engine.
func TakeInventory(ctx context.Context, engine *docker.Engine) (Inventory, error) {
	objects, err := engine.Objects(ctx, "")
	// A volume that an image declares has no label. The engine makes it just before its container, and
	// removes it just after, so such volumes count only while something else holds them.
	held := map[string]bool{}
	for _, o := range objects {
		for _, volume := range o.Volumes {
			held[volume] = held[volume] || o.Labels[campaignLabel] == ""
		}
	}
	return slices.DeleteFunc(objects, func(o docker.Object) bool {
		anonymous := o.Kind == docker.KindVolume && len(o.ID) == 64 && strings.Trim(o.ID, "0123456789abcdef") == ""
		return o.Labels[campaignLabel] != "" || anonymous && !held[o.ID]
	}), err
}

// Containers names the containers, whose presence makes an engine a shared one.
func (inv Inventory) Containers() (names []string) {
	for _, o := range inv {
		if o.Kind == docker.KindContainer {
			names = append(names, o.Name)
		}
	}
	return names
}

// Since describes what has appeared or vanished.
func (inv Inventory) Since(earlier Inventory) []string {
	return slices.Concat(inv.without(earlier, "appeared"), earlier.without(inv, "vanished"))
}

func (inv Inventory) without(other Inventory, verb string) (changes []string) {
	known := map[[2]string]bool{}
	for _, o := range other {
		known[[2]string{o.Kind, o.ID}] = true
	}
	for _, o := range inv {
		if !known[[2]string{o.Kind, o.ID}] {
			changes = append(changes, describe(o)+" "+verb)
		}
	}
	return changes
}

func describe(o docker.Object) string {
	if o.Name == "" {
		return o.Kind + " " + o.ID
	}
	return o.Kind + " " + o.Name
}
