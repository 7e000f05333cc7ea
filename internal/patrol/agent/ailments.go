package agent

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// An ailment is one way in which a container can be unwell, and what the rules agent says about it.
type ailment struct {
	title    string
	state    string // completes "it ..."
	advice   string
	cause    string
	category string // or empty for reliability
	remedy   string // the capability that may cure it
	silent   bool   // it serves nothing, so those that depend on it show the symptom
}

const isUnhealthy = "is running but unhealthy: its health check "

var (
	crashLoop = ailment{
		title: "Container is in a restart loop", state: "keeps exiting, and its restart policy keeps restarting it: a crash loop", cause: "bug",
		advice: "Inspect its logs, exit code and configuration. Another restart will not help.",
	}
	outOfMemory = ailment{
		title: "Container ran out of memory", state: "has stopped: it exited when it was killed for lack of memory", cause: "memory", category: "capacity",
		advice: "Inspect its logs and memory limit, then raise the limit.", remedy: "raise_memory", silent: true,
	}
	stopped = ailment{
		title: "Container is not running", state: "has stopped: it exited and is not running", cause: "stopped",
		advice: "Inspect its logs and exit code, then start it and check its health.", remedy: "start", silent: true,
	}
	gaveUp = ailment{
		title: "Container is not running", state: "has stopped: it exited with an error of its own, and is not running", cause: "unknown",
		advice: "Inspect its logs and exit code. Until that error is dealt with, a start will not help.", silent: true,
	}
	unstarted = ailment{
		title: "Container could not be started", state: "is not running: the engine could not start it", cause: "configuration",
		advice: "Inspect the engine's error, and the container's command, ports and mounts.", silent: true,
	}
	paused = ailment{
		title: "Container is paused", state: "is paused, and does no work", cause: "paused",
		advice: "Inspect it, find out who paused it, then unpause it.", remedy: "unpause", silent: true,
	}
	detached = ailment{
		title: "Container has lost its network", state: "is disconnected from its network, so it is unreachable", cause: "disconnected",
		advice: "Inspect its network settings and logs, then reconnect it. A restart will not help.", remedy: "reconnect", silent: true,
	}
	unhealthy = ailment{
		title: "Container is unhealthy", state: isUnhealthy + "is failing", cause: "hang",
		advice: "Inspect its health check output and logs. If the process is stuck, a restart may cure it.", remedy: "restart",
	}
	flapping = ailment{
		title: "Container's health is flapping", state: "is flapping: its health check passes and fails by turns", cause: "unknown",
		advice: "Inspect its health check output and logs, for what fails some of the time.",
	}

	diskFull = ailment{
		state: isUnhealthy + "finds no space left on its disk", cause: "disk", category: "capacity",
		advice: "Inspect its disk and logs, and make room. A restart will not help.",
	}
	denied = ailment{
		state: isUnhealthy + "finds a file read-only or denied to it", cause: "permissions",
		advice: "Inspect its mounts, permissions and logs. A restart will not help.",
	}
	refusing = ailment{
		state: isUnhealthy + "is answered with an error, so it is not stuck", cause: "unknown",
		advice: "Inspect its health check output and logs, for the error that it gives.",
	}
	starved = ailment{
		state: isUnhealthy + "is failing, and it may use very little CPU", cause: "unknown",
		advice: "Inspect its CPU limit and logs. A restart may not help.",
	}
	farOutOfMemory = ailment{
		state: outOfMemory.state + ", and its last words are of over twice its limit", cause: "memory",
		advice: "Inspect its logs and configuration. Doubling its memory will not help.",
	}
	runaway = ailment{
		state: "has run away, and floods its log", cause: "runaway",
		advice: "Inspect its logs, then stop it. Nothing refers to it.", remedy: "stop",
	}
)

// LoopingFrom is the restart count from which a restart is a pattern.
const LoopingFrom = 3

// ailmentOf judges by state alone, and returns nil for a container that is well.
func ailmentOf(c *tools.Container) *ailment {
	// One that exited cleanly, with nothing to say that it is a service, has simply finished.
	isService := c.HasHealthcheck || c.RestartPolicy == "always" || c.RestartPolicy == "unless-stopped"
	down := c.Status == "dead" || c.Status == "exited" && (c.ExitCode != 0 || isService)
	switch {
	case c.Status == "restarting" || c.RestartCount >= LoopingFrom && c.Status == "running":
		return &crashLoop
	case down && c.OOMKilled:
		return &outOfMemory
	case down && (c.ExitCode == 0 || c.Signalled):
		return &stopped
	case down:
		return &gaveUp
	case c.Status == "created" && c.ExitCode != 0:
		return &unstarted
	case c.Status == "paused":
		return &paused
	case c.Detached && c.Status == "running":
		return &detached
	case c.Health == "unhealthy":
		return &unhealthy
	case c.Flapping:
		return &flapping
	}
	return nil
}

var amountOfMemory = regexp.MustCompile(`\b(\d{1,7}) ?([MG])i?B\b`)

// lastAmountMiB returns the amount of memory that a log's last line speaks of, or 0.
func lastAmountMiB(log string) int {
	match := amountOfMemory.FindStringSubmatch(log[strings.LastIndex(log, "\n")+1:])
	if match == nil {
		return 0
	}
	amount, _ := strconv.Atoi(match[1]) // it is a few digits
	if match[2] == "G" {
		return amount << 10
	}
	return amount
}

// httpError is how wget and curl give an error's status.
var httpError = regexp.MustCompile(`(HTTP/\S+|returned error:|ERROR) [45]\d\d\b`)

// whyUnhealthy looks in an inspected container for a reason not to restart it.
func whyUnhealthy(c *tools.Container) *ailment {
	switch said := c.LastCheck; {
	case strings.Contains(said, "No space left on device"):
		return &diskFull
	case strings.Contains(said, "Read-only file system") || strings.Contains(said, "Permission denied"):
		return &denied
	case httpError.MatchString(said):
		return &refusing
	case c.CPUs > 0 && c.CPUs < 0.1:
		return &starved
	}
	return &unhealthy
}
