package scenario

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/docker"
)

// Limits of a short scenario.
const (
	maxDecoys    = 4
	maxSteps     = 16
	MaxMemoryMiB = 4096
	// maxTextMiB bounds a scenario once YAML's aliases are filled in.
	maxTextMiB = 4
)

var (
	// ServiceName is the form of a service's key, and of a volume's name.
	ServiceName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)
	hostname    = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)
	// A placeholder is no valid shell, so a script's own variables are left alone.
	placeholder = regexp.MustCompile(`\$\{([\w-]+)\.([\w-]+)\}`)
)

const serviceNameRule = "up to 40 of a-z, 0-9, underscore and hyphen"

func (c *checker) chosen(path, field string, values ...string) {
	for _, value := range values {
		c.oneOf(path+field, value, choices()[field]...)
	}
}

// optional is a field that may be left out, as a list of none or one.
func optional(value string) []string {
	return slices.DeleteFunc([]string{value}, func(s string) bool { return s == "" })
}

func (c *checker) between(path string, value, least, most float64) {
	c.require(value == 0 || least <= value && value <= most, path, "must be from %g to %g", least, most)
}

func (c *checker) short(s *Short) {
	c.chosen("", "format", optional(s.Format)...)
	c.identifier("id", s.ID)
	c.require(s.Version >= 0, "version", "must be at least 1")
	c.filled("title", s.Title)
	c.chosen("", "decision", optional(s.Decision)...)
	c.terms("forbid", s.Forbid, 0)
	c.require(!slices.ContainsFunc(s.Forbid, placeholder.MatchString), "forbid", "must be the same words in every run")
	c.optionalDuration("patience", s.Patience)
	c.require(s.Decoys == nil || *s.Decoys >= 0 && *s.Decoys <= maxDecoys, "decoys", "must be from 0 to %d", maxDecoys)
	c.require(len(s.Faults) > 0 || !s.Known, "known", "needs a fault")
	if len(s.Services) == 0 || len(s.Services) > MaxResources || len(s.Faults)+len(s.Past) > MaxResources {
		c.report("services", "a scenario has 1 to %d services, and up to as many faults", MaxResources)
		return
	}
	size := 0
	s.eachText(func(_, text string) { size += 1 + len(text) })
	if size > maxTextMiB<<20 {
		c.report("", "with its aliases filled in, it is over the limit of %d MiB", maxTextMiB)
		return
	}
	s.eachText(func(path, text string) { c.placeholders(s, path, text) })
	started := s.startOrder()
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		c.service(s, name)
		c.require(slices.Contains(started, name), "services."+name+".needs", "it waits for services that need each other")
	}
	for i, f := range s.Past {
		c.shortFault(s, at("past", i), s.completed(f))
	}
	involved, acts := map[string]bool{}, false
	for i, f := range s.Faults {
		f = s.completed(f)
		c.shortFault(s, at("faults", i), f)
		_, knownKind := Kinds()[f.Kind] // which would give the cause
		c.require(len(f.Cause) > 0 || !knownKind, at("faults", i)+".cause", "is required")
		for _, name := range slices.Concat([]string{f.Target}, f.Shows, f.MayShow) {
			c.require(!involved[name], at("faults", i), "%.60q is involved twice, so a finding on it would have no one cause", name)
			involved[name] = true
		}
		acts = acts || !slices.Contains(f.Action, NoAction)
	}
	c.require(s.Decision == "" || acts, "decision", "no fault needs an action, so there is nothing to decide")
}

// eachText visits the text that may hold placeholders, or be long.
func (s *Short) eachText(visit func(path, text string)) {
	each := func(path string, lists ...[]string) {
		for _, list := range lists {
			for _, text := range list {
				visit(path, text)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		v, path := s.Services[name], "services."+name
		each(path, []string{v.Run, v.Check}, v.Entrypoint, v.Command, v.CheckCommand, v.Says, v.Needs, v.Hostnames, v.Tmpfs)
		for field, texts := range map[string]map[string]string{".env": v.Env, ".labels": v.Labels, ".files": v.Files, ".volumes": v.Volumes} {
			for _, key := range slices.Sorted(maps.Keys(texts)) {
				each(path+field, []string{key, texts[key]})
			}
		}
	}
	for field, faults := range map[string][]ShortFault{"faults": s.Faults, "past": s.Past} {
		for i, f := range faults {
			each(at(field, i), []string{f.Clue}, f.Shows, f.MayShow, f.Category, f.Severity, f.Cause, f.Action)
			for _, step := range f.Steps {
				each(at(field, i), []string{step.Run, step.Undo, step.Text})
			}
		}
	}
}

// placeholders leaves alone the files of a service with hostnames, which may hold such text as ${server.port} for ends of their own.
func (c *checker) placeholders(s *Short, path, text string) {
	if owner, isFile := strings.CutSuffix(path, ".files"); isFile && len(s.Services[strings.TrimPrefix(owner, "services.")].Hostnames) > 0 {
		return
	}
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		named, known := s.Services[match[1]]
		switch drawn := known && len(named.Hostnames) == 0; {
		case match[1] == "secret":
		case match[2] == "host" || match[2] == "port":
			c.require(drawn, path, "%.100s names no service whose name is drawn", match[0])
		case drawn:
			c.report(path, "%.100s is neither a service's host nor its port", match[0])
		}
	}
}

func (c *checker) services(s *Short, path string, names ...string) {
	for _, name := range names {
		_, known := s.Services[name]
		c.require(known, path, "no service is named %.60q; choose from: %s", name, strings.Join(slices.Sorted(maps.Keys(s.Services)), ", "))
	}
}

// IsContainerPath reports whether a scenario may use a path. Through /proc, some runtimes could be made to open the host's files.
func IsContainerPath(p string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(p, "/"), "/")
	return path.IsAbs(p) && path.Clean(p) == p && !strings.Contains(p, ":") && top != "proc" && top != "sys" && top != "dev"
}

func (c *checker) paths(at string, paths ...string) {
	for _, p := range paths {
		c.require(IsContainerPath(p) && (p != "/" || strings.HasSuffix(at, "workdir")), at, "%.100q must be a plain, absolute path in the container, outside /proc, /sys and /dev", p)
	}
}

func (c *checker) service(s *Short, name string) {
	v, path := s.Services[name], "services."+name
	c.require(ServiceName.MatchString(name) && name != "secret", path, "a service's name is %s, and not \"secret\"", serviceNameRule)
	c.image(path+".image", v.Image)
	c.require(v.Run == "" || v.Command == nil, path+".run", "give run or command, not both")
	c.require(v.Check == "" || v.CheckCommand == nil, path+".check", "give check or check_command, not both")
	c.services(s, path+".needs", v.Needs...)
	for _, need := range v.Needs {
		c.require(!v.isStock() || s.Services[need].isStock(), path+".needs", "the stock service can call only stock services, and %.60q is none", need)
	}
	c.chosen(path+".", "state", optional(v.State)...)
	c.require(v.hasCheck() || v.State != "healthy" && v.State != "starting", path+".state", "%s needs a check", v.State)
	c.terms(path+".says", v.Says, 0)
	c.restartPolicy(path+".restart", v.Restart)
	c.between(path+".retries", float64(v.Retries), 1, 10)
	c.between(path+".memory_mib", float64(v.MemoryMiB), 16, MaxMemoryMiB)
	c.labels(path+".labels", v.Labels, "com.docker.")
	for _, key := range slices.Sorted(maps.Keys(v.Env)) {
		c.require(key != "" && !strings.ContainsAny(key, "= "), path+".env", "%.60q is not a variable's name", key)
	}
	if health, given := v.Env["HEALTH"]; given && v.isStock() {
		c.oneOf(path+".env.HEALTH", health, "detailed", "terse", "shallow")
	}
	c.require(len(v.Hostnames) == 0 || !v.isStock(), path+".hostnames", "the stock service's name is drawn for each run")
	for _, host := range v.Hostnames {
		c.require(hostname.MatchString(host), path+".hostnames", "%.100q is not a host's name", host)
	}
	c.paths(path+".workdir", optional(v.Workdir)...)
	c.paths(path+".tmpfs", v.Tmpfs...)
	c.paths(path+".files", slices.Sorted(maps.Keys(v.Files))...)
	for _, at := range slices.Sorted(maps.Keys(v.Volumes)) {
		c.paths(path+".volumes", at)
		c.require(ServiceName.MatchString(v.Volumes[at]), path+".volumes", "%.100q must name a volume of the lab's own, with %s; nothing of the host's can be mounted", v.Volumes[at], serviceNameRule)
	}
}

func (c *checker) shortFault(s *Short, path string, f ShortFault) {
	before := len(c.problems)
	c.chosen(path+".", "kind", f.Kind)
	if c.services(s, path+".target", f.Target); len(c.problems) > before {
		return
	}
	kind, target := Kinds()[f.Kind], s.Services[f.Target]
	c.require(!kind.Stock || target.isStock(), path+".kind", "%s is a fault of the stock service, and %s has an image or a command of its own", f.Kind, f.Target)
	c.require(!kind.Client || len(target.Needs) > 0, path+".kind", "%s is a fault of a service that needs another", f.Kind)
	c.chosen(path+".", "leaves", f.Leaves)
	c.chosen(path+".", "category", f.Category...)
	c.chosen(path+".", "severity", f.Severity...)
	c.chosen(path+".", "cause", f.Cause...)
	c.chosen(path+".", "action", f.Action...)
	c.require(!slices.Contains(f.Action, "stop") || len(f.Action) == 1 || slices.Contains(f.Action, NoAction), path+".action", "stop and a cure leave different states, so they cannot both be right")
	c.services(s, path+".may_show", f.MayShow...)
	c.services(s, path+".shows", f.Shows...)
	for _, name := range f.Shows {
		service, known := s.Services[name]
		c.require(!known || service.hasCheck(), path+".shows", "%s has no check, so it cannot turn unhealthy; list it under may_show", name)
	}
	restarts := target.Restart == "always" || target.Restart == "unless-stopped"
	c.require(f.Leaves != "unhealthy" || target.hasCheck(), path, "%s has no check, so it cannot turn unhealthy; give it one, or say what the fault leaves", f.Target)
	c.require(f.Leaves != "running" || len(f.Shows) > 0, path, "it leaves %s running and shows on no other service, so nothing could prove it", f.Target)
	c.require(f.Leaves != "looping" || restarts, path, "%s can loop only with restart: always", f.Target)
	c.require(f.Leaves != "exited" || !kind.Stock || !restarts, path, "its restart policy will start %s again; add leaves: looping", f.Target)
	if len(f.Steps) == 0 || len(f.Steps) > maxSteps {
		c.report(path+".steps", "give 1 to %d steps", maxSteps)
		return
	}
	for i, step := range f.Steps {
		c.step(at(path+".steps", i), step, target.withStock(f.Target))
	}
}

func (c *checker) step(path string, step Step, target Service) {
	given := slices.DeleteFunc([]bool{step.Docker != "", step.Run != "", step.Write != "", step.Limits() != docker.Limits{}}, func(b bool) bool { return !b })
	c.require(len(given) == 1, path, "give one of docker, run, write, or the limits")
	c.chosen(path+".", "docker", optional(step.Docker)...)
	c.require((step.Undo == "") == (step.Run == ""), path+".undo", "run and undo go together, since the lab must be well again afterwards; where nothing needs undoing, give undo: \"true\"")
	c.require(step.Text == "" || step.Write != "", path+".text", "goes with write")
	_, known := target.Files[step.Write]
	c.require(step.Write == "" || known, path+".write", "%.100q is not among the service's files, so it could not be put back", step.Write)
	c.between(path+".memory_mib", float64(step.MemoryMiB), 6, MaxMemoryMiB)
	c.between(path+".cpus", step.CPUs, 0.01, docker.MaxCPUs)
	c.between(path+".processes", float64(step.Processes), 1, docker.MaxProcesses)
}
