package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
)

// findingID also takes the name of a container that has an open finding.
func (s sitting) findingID() string {
	for _, f := range s.state.OpenFindings() {
		if f.Resource == s.arg {
			return f.ID
		}
	}
	return s.arg
}

func findingCommand() *cobra.Command {
	var all bool
	list := bookCommand("list", "List the open findings", func(s sitting) error {
		findings := []*casebook.Finding{}
		for i := range s.state.Findings {
			if f := &s.state.Findings[i]; all || f.IsOpen() {
				findings = append(findings, f)
			}
		}
		return s.show(map[string]any{"findings": findings}, s.heading()+findingTable(findings))
	})
	list.Flags().BoolVar(&all, "all", false, "also the latest that have closed")
	show := bookCommand("show ID", "Show a finding, with its evidence", func(s sitting) error {
		f := s.state.Finding(s.findingID())
		if f == nil {
			return fmt.Errorf("there is no finding %.60q; see: thymus finding list --all", s.arg)
		}
		return s.show(f, describeFinding(f))
	})
	return group("finding", "See Patrol's findings, and acknowledge or snooze them", list, show,
		orderCommand("ack ID", "Say that you have it in hand, so that Patrol does nothing about it alone", new(casebook.Acknowledged), 0),
		orderCommand("snooze ID", "Put it off: it is not investigated or announced meanwhile", new(casebook.Snoozed), 2*time.Hour),
		orderCommand("retry ID", "Investigate it again, and allow what has expired, failed or been rejected to be proposed", new(casebook.RetryAsked), 0))
}
