package tools

import "strings"

// causes is a closed list, so that a diagnosis can be judged without reading its prose.
var causes = []struct{ name, help string }{
	{"stopped", "it was stopped or killed from outside"},
	{"paused", "it is paused"},
	{"disconnected", "it is on no network"},
	{"hang", "it is stuck, a stale lock blocks it, or its worker has died"},
	{"bug", "its own code crashes or fails"},
	{"memory", "it ran out of memory"},
	{"disk", "it ran out of disk space or inodes"},
	{"cpu", "its CPU limit starves it"},
	{"processes", "it cannot start more processes"},
	{"descriptors", "it cannot open more files"},
	{"permissions", "a file is read-only, or is denied to it"},
	{"address", "it calls a wrong name or port"},
	{"credentials", "its key or password is refused"},
	{"configuration", "another setting is invalid"},
	{"slow", "it answers, but too slowly"},
	{"runaway", "it floods its log or another service"},
	{"corruption", "its data is damaged"},
	{"attack", "it attacks, or has been tampered with"},
	{"unknown", "the evidence does not say"},
}

// Causes lists what a diagnosis may say is wrong.
func Causes() (names []string) {
	for _, c := range causes {
		names = append(names, c.name)
	}
	return names
}

// CauseHelp says what each cause means.
func CauseHelp() string {
	var help []string
	for _, c := range causes {
		help = append(help, c.name+": "+c.help+".")
	}
	return strings.Join(help, " ")
}
