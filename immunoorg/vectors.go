package immunoorg

// A Vector is a way of attacking.
type Vector uint8

// The vectors, in the order that levels add them.
const (
	SQLInjection Vector = iota
	XSS
	CredentialStuffing
	LateralMovement
	PrivilegeEscalation
	Phishing
	Ransomware
	DDoS
	SupplyChain
	APTBackdoor
	ZeroDay
	vectorCount
)

// Vectors is the number of vectors.
const Vectors = int(vectorCount)

type vectorSpec struct {
	name      string
	technique string // its MITRE ATT&CK id
	cure      Kind
	tiers     [2]Tier // that it prefers to enter by
	severity  int
	stealth   int
	dwell     int // steps before it harms its host
	harm      int // health in each harmPeriod
	theft     int // thousandths of the host's secrets a step
	pace      int // steps between attempts to spread, or 0 for none
}

var vectors = [vectorCount]vectorSpec{
	SQLInjection:        {"sql_injection", "T1190", DeployPatch, [2]Tier{Data, App}, 40, 20, 5, 25, 60, 6},
	XSS:                 {"xss", "T1189", DeployPatch, [2]Tier{Web, App}, 30, 30, 4, 34, 40, 5},
	CredentialStuffing:  {"credential_stuffing", "T1110.004", RotateCredentials, [2]Tier{Management, DMZ}, 35, 30, 5, 25, 50, 5},
	LateralMovement:     {"lateral_movement", "T1021", RotateCredentials, [2]Tier{App, Management}, 60, 40, 7, 20, 40, 2},
	PrivilegeEscalation: {"privilege_escalation", "T1068", DeployPatch, [2]Tier{App, Management}, 65, 40, 6, 25, 70, 4},
	Phishing:            {"phishing", "T1566", RotateCredentials, [2]Tier{Management, Web}, 50, 50, 7, 20, 60, 5},
	Ransomware:          {"ransomware", "T1486", RestoreBackup, [2]Tier{Data, App}, 80, 20, 2, 60, 90, 2},
	DDoS:                {"ddos", "T1498", QuarantineTraffic, [2]Tier{Web, DMZ}, 60, 10, 0, 100, 0, 0},
	SupplyChain:         {"supply_chain", "T1195", RestoreBackup, [2]Tier{App, Web}, 75, 60, 8, 20, 60, 5},
	APTBackdoor:         {"apt_backdoor", "T1505.003", RestoreBackup, [2]Tier{Management, App}, 90, 80, 11, 20, 70, 7},
	ZeroDay:             {"zero_day", "T1210", BlockPort, [2]Tier{DMZ, Web}, 95, 60, 5, 40, 80, 4},
}

func (v Vector) String() string { return vectors[v].name }

func vectorNames() (names []string) {
	for v := range vectorCount {
		names = append(names, v.String())
	}
	return names
}

// Technique returns the vector's MITRE ATT&CK technique id.
func (v Vector) Technique() string { return vectors[v].technique }

// Cure returns the cheapest action that removes the vector from a host.
func (v Vector) Cure() Kind { return vectors[v].cure }

// Severity returns how dangerous the vector is.
func (v Vector) Severity() int { return vectors[v].severity }

// A VectorSet is a set of vectors.
type VectorSet uint16

// Has reports whether v is in the set.
func (s VectorSet) Has(v Vector) bool { return s>>v&1 != 0 }
