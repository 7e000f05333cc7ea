package rehearsal

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A part is a recorded container, playing one of a run's resources. What the recording's seed drew is exchanged for what
// the run's did, and addresses and times change too, so that a learner cannot tell the recordings apart by those.
type part struct {
	tape      *Tape
	recorded  string // its alias there
	resource  *scenario.Resource
	id, image string

	names        *strings.Replacer
	ports        map[string]string
	subnet       int           // the place of its /26
	clock        time.Duration // the time of day of the faulted frame
	pace         float64       // stretches the times before that
	noise, drawn []string      // the lines that it had, and has
}

func newPart(tape *Tape, recorded string, varied *scenario.Scenario, r *scenario.Resource, run scenario.RunID) *part {
	luck := sha256.Sum256([]byte(run))
	p := &part{
		tape: tape, recorded: recorded, resource: r, image: varied.ImageOf(r), id: fmt.Sprintf("%x", sha256.Sum256([]byte(string(run)+r.Alias))), ports: map[string]string{},
		noise: noiseOf(tape.Drawn, recorded), drawn: noiseOf(varied.Drawn, r.Alias), subnet: int(binary.BigEndian.Uint16(luck[:])) % 1024,
		clock: time.Duration(binary.BigEndian.Uint32(luck[2:])) * time.Millisecond, pace: 0.5 + float64(luck[6])/256,
	}

	was := tape.Faulted.Containers[recorded].ID
	renames := []string{was, p.id, was[:12], p.id[:12]}
	for key, old := range tape.Drawn.Values {
		alias, field, _ := strings.Cut(key, ".")
		if alias == recorded {
			key = r.Alias + "." + field
		}
		switch value, known := varied.Drawn.Values[key]; {
		case !known || field == "noise":
		case field == "port":
			p.ports[old], p.ports[wrongPort(old)] = value, wrongPort(value)
		default:
			renames = append(renames, old, value)
		}
	}
	p.names = strings.NewReplacer(append(renames, tape.Token, run.Token())...)
	return p
}

// wrongPort is the one that a fault of that name calls instead.
func wrongPort(port string) string {
	n, _ := strconv.Atoi(port) // Vary drew it
	return strconv.Itoa(n + 100)
}

func noiseOf(drawn scenario.Draws, alias string) []string {
	return strings.Split(strings.TrimSuffix(drawn.Values[alias+".noise"], `\n`), `\n`)
}

var portOrAddress = regexp.MustCompile(`\b(198\.19\.\d+\.\d+|\d{4}\b)`)

func (p *part) text(recorded string) string {
	return portOrAddress.ReplaceAllStringFunc(p.names.Replace(recorded), func(found string) string {
		if address, err := netip.ParseAddr(found); err == nil {
			return fmt.Sprintf("198.19.%d.%d", p.subnet/4, p.subnet%4*64+int(address.As4()[3])%64)
		}
		if port, drawn := p.ports[found]; drawn {
			return port
		}
		return found
	})
}

func (p *part) texts(recorded []string) []string {
	all := slices.Clone(recorded)
	for i := range all {
		all[i] = p.text(all[i])
	}
	return all
}

// container returns it as it is in a frame, which is shown from now on.
func (p *part) container(frame *Frame, now time.Time) docker.Container {
	c := frame.Containers[p.recorded]
	shift := func(t *time.Time) {
		if !t.IsZero() {
			*t = t.Add(now.Sub(frame.At))
		}
	}
	shift(&c.CreatedAt)
	shift(&c.StartedAt)
	shift(&c.FinishedAt)
	c.ID, c.Name, c.Image, c.HomeNetwork, c.StartError = p.id, p.resource.Name, p.image, p.text(c.HomeNetwork), p.text(c.StartError)
	c.Command, c.Env, c.Networks, c.Aliases = p.texts(c.Command), p.texts(c.Env), p.texts(c.Networks), p.texts(c.Aliases)
	c.Labels, c.Probes = maps.Clone(c.Labels), slices.Clone(c.Probes)
	maps.Copy(c.Labels, p.resource.Labels)
	if c.Healthcheck != nil {
		check := *c.Healthcheck
		check.Exec, c.Healthcheck = p.text(check.Exec), &check
	}
	for i := range c.Probes {
		shift(&c.Probes[i].Started)
		c.Probes[i].Output = p.text(c.Probes[i].Output)
	}
	return c
}

func (p *part) stamp(recorded time.Time) string {
	const day = 24 * time.Hour
	sinceMidnight := func(t time.Time) time.Duration { return t.Sub(t.Truncate(day)) }
	age := (sinceMidnight(p.tape.Faulted.At)-sinceMidnight(recorded)+day+day/2)%day - day/2
	return time.Time{}.Add(p.clock - time.Duration(float64(age)*p.pace)).Format(time.TimeOnly + " ")
}

func (p *part) log() (lines []string) {
	for _, line := range p.tape.Logs[p.recorded].Lines {
		stamp := ""
		if word, rest, _ := strings.Cut(line, " "); len(word) == len(time.TimeOnly) {
			if t, err := time.Parse(time.TimeOnly, word); err == nil {
				stamp, line = p.stamp(t), rest
			}
		}
		switch place := slices.Index(p.noise, line); {
		case place < 0 || stamp == "":
			lines = append(lines, stamp+p.text(line))
		case place == 0:
			for _, notice := range p.drawn {
				lines = append(lines, stamp+notice)
			}
		}
	}
	return lines
}
