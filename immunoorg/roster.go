package immunoorg

import "fmt"

// A roster holds the names in a company, which no episode changes.
type roster struct {
	hostIDs   []string
	hostIndex map[string]int
	teams     []departmentType // as founded
	numbered  bool             // each host's id ends in its index
}

func withRosters(all [Levels]level) [Levels]level {
	for i := range all {
		r := &roster{numbered: true, hostIndex: map[string]int{}, teams: departmentTypes[:all[i].departments]}
		for tier, count := range all[i].tiers {
			for place := range count {
				id := fmt.Sprintf("%s-%s-%02d", Tier(tier), tierTypes[tier][place%2][0].kind, len(r.hostIDs))
				r.hostIndex[id], r.hostIDs = len(r.hostIDs), append(r.hostIDs, id)
			}
		}
		all[i].roster = r
	}
	return all
}

// HostID returns the id by which actions and views name a host.
func (o *Observation) HostID(i int) string { return o.roster.hostIDs[i] }

// DepartmentID returns the id by which actions and views name a department.
func (o *Observation) DepartmentID(i int) string {
	d, teams := &o.Departments[i], o.roster.teams
	switch d.origin {
	case merged:
		return "dept-merged-" + teams[d.kind].key + "-" + teams[d.absorbed].key
	case splitOff:
		return "dept-split-" + teams[d.kind].key
	default:
		return teams[d.kind].id
	}
}

func (o *Observation) findHost(id []byte) int {
	i, known := o.roster.hostIndex[string(id)]
	if !known {
		i, known = o.roster.hostIndex[normal(string(id))]
	}
	if !known {
		return None
	}
	return i
}

func (o *Observation) findDepartment(id []byte) int {
	key := teamKey(string(id))
	for i := range o.Departments {
		if o.DepartmentID(i)[len("dept-"):] == key {
			return i
		}
	}
	return None
}
