package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
)

func doctorCommand() *cobra.Command {
	var plan campaign.Plan
	var contextName string
	cmd := &cobra.Command{
		Use:   "doctor [FILE|DIR|ID]...",
		Short: "Say what qualifying needs here, and how to get it",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := choose(&plan, nil, args); err != nil {
				return err
			}
			var c checkup
			c.examine(cmd.Context(), &plan, contextName)
			if _, err := io.WriteString(cmd.OutOrStdout(), c.String()); err != nil || !c.missing {
				return err
			}
			return errVerdict
		},
	}
	imageFlag(cmd, &plan.ImageOverride)
	contextFlag(cmd, &contextName)
	return cmd
}

type checkup struct {
	strings.Builder
	missing bool
}

func (c *checkup) say(mark, format string, args ...any) {
	fmt.Fprintf(c, "%-8s %s\n", mark, strings.ReplaceAll(plain.Lines(fmt.Sprintf(format, args...)), "\n", "\n         "))
}

func (c *checkup) lacks(err error) bool {
	if err != nil {
		c.say("missing", "%v", err)
		c.missing = true
	}
	return err != nil
}

func (c *checkup) examine(ctx context.Context, plan *campaign.Plan, contextName string) {
	engine, err := docker.Connect(ctx, contextName)
	if c.lacks(err) {
		c.say("note", "Docker Engine and Docker Desktop are at https://docs.docker.com/get-started/get-docker/; eval and serve need neither")
		return
	}
	defer engine.Close()
	c.say("ok", "%s, API %s, %d cores", engine.Info, engine.Info.APIVersion, engine.Info.CPUs)

	survey, err := plan.Survey(ctx, engine)
	if c.lacks(err) {
		return
	}
	for _, obstacle := range survey.Obstacles {
		c.lacks(obstacle)
	}
	for _, image := range survey.Pulls {
		c.say("note", "the image %s is not on the engine yet; qualify will pull it", image)
	}
	if len(survey.Obstacles)+len(survey.Pulls) == 0 {
		c.say("ok", "the images are on the engine: %s", strings.Join(survey.Images, ", "))
	}
	if len(survey.Others) > 0 {
		c.say("note", "the engine holds other containers, so qualify needs --allow-shared-host; it will not touch them")
	}
	live, dead, err := lab.Campaigns(ctx, engine)
	if c.lacks(err) {
		return
	}
	if dead > 0 {
		c.say("note", "dead campaigns that left labs behind: %d; run: thymus clean", dead)
	}
	if live > 0 {
		c.say("note", "campaigns running now: %d", live)
	}
}
