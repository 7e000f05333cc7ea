package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

func these(values ...string) func() []string { return func() []string { return values } }

// flagValues are by a flag's name, or by a command's and a flag's.
var flagValues = map[string]func() []string{
	"repeat":         these("development", "nightly", "qualification"),
	"require":        these("passed", "qualified"),
	"mode":           these("monitor", "approval", "autonomous"),
	"kind":           these("expert", "mixed", "preferences"),
	"split":          these("train", "validation", "test"),
	"webhook-format": these("json", "slack", "ntfy"),
	"level":          these("1", "2", "3", "4"),
	"task":           these(immunoorg.SingleAttackTask, immunoorg.CurriculumTask),
	"agent":          func() []string { return slices.Sorted(maps.Keys(builtInAgents)) },

	"eval agent":   these(arena.AgentNames...),
	"record agent": these(arena.AgentNames...),
	"family": func() (names []string) {
		for f := range immunoorg.Family(immunoorg.Families) {
			names = append(names, f.String())
		}
		return append(names, "all")
	},
	"suite": func() (names []string) {
		for _, s := range scenario.Suites() {
			names = append(names, s.Name)
		}
		return names
	},
}

// addCompletions tells the shell the values of flags, and the ids of scenarios.
func addCompletions(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		values, own := flagValues[cmd.Name()+" "+flag.Name]
		if !own {
			values = flagValues[flag.Name]
		}
		if values != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, completeWith(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		}
	})
	if slices.Contains([]string{"thymus qualify", "thymus scenario prove", "thymus scenario show"}, cmd.CommandPath()) {
		cmd.ValidArgsFunction = completeWith(scenario.BuiltInIDs, cobra.ShellCompDirectiveDefault)
	}
}

func completeWith(values func() []string, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(slices.Clone(values()), func(value string) bool { return !strings.HasPrefix(value, typed) }), directive
	}
}
