package compose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A Stack is a copy of a project, made of what a scenario can hold. So it can have nothing of the host's.
type Stack struct {
	Name     string
	Services map[string]scenario.Service
	Notes    []string // how it differs from the project
}

type copier struct {
	*Options
	Stack
	project *types.Project
	secrets *secrets
	aliases map[string]string // of services and volumes, by their kind and name in the project
	copied  map[string]bool   // the entries of Copy that some service mounts
	size    int               // of the files so far
}

// usualMemoryMiB is for a service that sets no limit.
const usualMemoryMiB = 1024

// Read makes the copy.
func Read(ctx context.Context, o Options) (*Stack, error) {
	project, outside, notes, err := load(ctx, &o)
	if err != nil {
		return nil, err
	}
	for _, name := range o.Without {
		if _, err := project.GetService(name); err != nil {
			return nil, fmt.Errorf("--without: %w", err)
		}
	}
	secrets, err := newSecrets(&o, project, outside)
	if err != nil {
		return nil, err
	}
	project = project.WithServicesDisabled(o.Without...)
	c := &copier{Options: &o, project: project, secrets: secrets, aliases: map[string]string{}, copied: map[string]bool{}}
	c.Stack = Stack{Name: project.Name, Services: map[string]scenario.Service{}, Notes: notes}
	if len(project.Services) == 0 {
		return nil, errors.New("the project has no service to copy")
	}
	for _, name := range project.ServiceNames() {
		if c.Services[c.alias("service", name)], err = c.service(ctx, project.Services[name]); err != nil {
			return nil, fmt.Errorf("the service %s: %w", name, err)
		}
	}
	for _, listed := range o.Copy {
		if !c.copied[listed] {
			return nil, fmt.Errorf("--copy %s: no service mounts it, or a folder that holds it", listed)
		}
	}
	for _, name := range project.DisabledServiceNames() {
		c.note("%s is left out, by its profile or by --without", name)
	}
	c.secrets.replaceIn(&c.Stack)
	return &c.Stack, nil
}

func (c *copier) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

var notInAName = regexp.MustCompile(`[^a-z0-9_-]+`)

// alias gives a service or volume a name that a scenario allows, and that no other has.
func (c *copier) alias(kind, name string) string {
	key := kind + " " + name
	if c.aliases[key] == "" {
		alias := fmt.Sprintf("%.36s", strings.TrimLeft(notInAName.ReplaceAllString(strings.ToLower(name), "-"), "_-"))
		if alias == "" || alias == "secret" || slices.Contains(slices.Collect(maps.Values(c.aliases)), alias) {
			alias = fmt.Sprint(cmp.Or(alias, kind), "-", len(c.aliases))
		}
		c.aliases[key] = alias
	}
	return c.aliases[key]
}

// carried are the keys of a service that the copy takes, whole or as its notes say.
var carried = strings.Fields(`image build command entrypoint environment env_file depends_on healthcheck restart user working_dir
	container_name hostname networks volumes tmpfs configs secrets mem_limit profiles expose`)

func (c *copier) service(ctx context.Context, from types.ServiceConfig) (scenario.Service, error) {
	to := scenario.Service{
		Image: cmp.Or(from.Image, strings.ToLower(c.project.Name+"-"+from.Name)), Entrypoint: from.Entrypoint, Command: from.Command, User: from.User,
		Restart: from.Restart, Hostnames: hostnames(&from), MemoryMiB: memoryMiB(&from), Env: map[string]string{},
	}
	if from.Entrypoint != nil && len(from.Entrypoint) == 0 {
		to.Entrypoint = []string{""} // as the engine spells none
	}
	if from.WorkingDir != "" {
		to.Workdir = path.Clean(from.WorkingDir)
	}
	for name, value := range from.Environment {
		if value != nil {
			to.Env[name] = *value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(from.DependsOn)) {
		if _, present := c.project.Services[name]; present {
			to.Needs = append(to.Needs, c.alias("service", name))
		}
	}
	if err := c.healthcheck(ctx, &from, &to); err != nil {
		return to, err
	}
	if err := c.mounts(&from, &to); err != nil {
		return to, err
	}

	var keys map[string]any
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, &keys)
	}
	if from.Deploy != nil && from.Deploy.Resources.Limits != nil {
		delete(keys, "deploy")
		keys["all of deploy but a memory limit"] = nil
	}
	if left := slices.DeleteFunc(slices.Sorted(maps.Keys(keys)), func(key string) bool { return slices.Contains(carried, key) }); len(left) > 0 {
		c.note("%s: left out %s", from.Name, strings.Join(left, ", "))
	}
	return to, err
}

// hostnames starts with the service's own name.
func hostnames(s *types.ServiceConfig) []string {
	others := []string{s.ContainerName, s.Hostname}
	for _, network := range s.Networks {
		if network != nil {
			others = append(others, network.Aliases...)
		}
	}
	slices.Sort(others)
	return append([]string{s.Name}, slices.DeleteFunc(slices.Compact(others), func(name string) bool { return name == "" || name == s.Name })...)
}

func memoryMiB(s *types.ServiceConfig) int {
	limit := s.MemLimit
	if s.Deploy != nil && s.Deploy.Resources.Limits != nil {
		limit = cmp.Or(limit, s.Deploy.Resources.Limits.MemoryBytes)
	}
	return min(max(16, cmp.Or(int(limit>>20), usualMemoryMiB)), scenario.MaxMemoryMiB)
}

func (c *copier) healthcheck(ctx context.Context, from *types.ServiceConfig, to *scenario.Service) (err error) {
	isJob := slices.ContainsFunc(slices.Collect(maps.Values(c.project.Services)), func(client types.ServiceConfig) bool {
		return client.DependsOn[from.Name].Condition == types.ServiceConditionCompletedSuccessfully
	})
	check := cmp.Or(from.HealthCheck, new(types.HealthCheckConfig))
	test := []string(check.Test)
	if len(test) == 0 && c.HealthTestOf != nil {
		if test, err = c.HealthTestOf(ctx, to.Image); err != nil {
			return err
		}
	}
	switch {
	case isJob:
		to.Check, to.State = scenario.NoCheck, "finished"
	case check.Disable || len(test) < 2:
		to.Check = scenario.NoCheck
		c.note("%s has no healthcheck, so no other service's fault can show on it", from.Name)
	case test[0] == "CMD-SHELL":
		to.Check = strings.Join(test[1:], " ")
	default:
		to.CheckCommand = test[1:]
	}
	return nil
}
