// Package immunoorg simulates a company under attack. A defender contains incidents on its network,
// finds the flaws in its organisation that cause them, and restructures. docs/rules.md gives the rules.
//
// An [Episode] holds the truth, and an [Observation] holds what the defender knows. The simulator is a
// function: it has no clock, I/O or goroutine and computes in integers, so equal configurations and
// actions give equal bytes on every platform.
//
// Shares are whole percentages unless a comment says otherwise. Hosts and departments are named by
// their index in the observation.
package immunoorg

// RulesVersion changes whenever some seed and actions give another outcome.
const RulesVersion = 2

// None stands where an index names no host or department.
const None = -1
