package immunoorg

// An Event is a line of the defender's log.
type Event struct {
	Time    int
	Subject int // the host, or for a strategic action the department, or None
	Value   int // a confidence, port, Denial or Tier, as the kind says
	Kind    EventKind
	Action  Kind
	Vector  Vector
}

// An EventKind says what happened.
type EventKind uint8

// The kinds of event.
const (
	Alert           EventKind = iota // activity that looks like Vector; Value is the sensor's confidence
	Degraded                         // the host's health fell
	Found                            // the host is compromised by Vector; Value is the port
	HoneypotTripped                  // beside the host
	Applied                          // Action ran
	Cured                            // Action removed an attacker
	NotCured                         // Action ran, and the attacker is still there
	Overreaction                     // Action disrupted a healthy host
	Denied                           // Value is the Denial of Action
	Restructured                     // Action ran
	Migrated                         // Value is the Tier
	BoardMeeting                     // its directive may have changed
	ChangeStopped                    // by a gate
	Repelled                         // the attack was sent again, and failed
	ReviewFailed                     // an attacker or a flaw remains
	Closed                           // the incident is over
)

var eventSeverities = [...]string{
	Alert: "alert", Degraded: "warning", Found: "critical", HoneypotTripped: "alert",
	Applied: "info", Cured: "info", NotCured: "error", Overreaction: "error", Denied: "warning",
	Restructured: "info", Migrated: "info", BoardMeeting: "info", ChangeStopped: "info",
	Repelled: "info", ReviewFailed: "warning", Closed: "info",
}

const recentLogs = 10

// maxLog bounds the log. In each of the two steps that an action can take, a host yields at most two
// events; so does a request, and a few come from elsewhere.
func maxLog(hosts int) int { return recentLogs + 2*(2*hosts+2*maxRequests+8) }

func (o *Observation) log(e Event) {
	o.Log = append(o.Log, Event{})
	last := &o.Log[len(o.Log)-1]
	last.Time, last.Subject, last.Value, last.Kind, last.Action, last.Vector = o.Time, e.Subject, e.Value, e.Kind, e.Action, e.Vector
	o.logged++
}

// startNews makes the log so far old, and keeps only its end.
func (o *Observation) startNews() {
	if extra := len(o.Log) - recentLogs; extra > 0 {
		o.Log = o.Log[:copy(o.Log, o.Log[extra:])]
	}
	o.news, o.began = len(o.Log), o.Time
}
