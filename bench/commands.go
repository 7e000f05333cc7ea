package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/console/desk"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/station"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// commands are timed at a usual size N, and at ten times that. Each may read what one before it wrote, and OUT is new each time.
var commands = []struct {
	usual int
	line  string
}{
	{1, "--help"},
	{1000, "eval --episodes N"},
	{1000, "dataset --episodes N"},
	{100, "dataset --kind preferences --episodes N"},
	{24, "validate world-N.yaml"},
	{24, "record --level 4 --world world-N.yaml >episode-N"},
	{24, "replay episode-N"},
	{5000, "audit --level 2 --episodes 100 --search N"},
	{3, "evolve --level 2 --episodes 400 --generations N --out OUT"},
	{1, "scenario list"},
	{3, "scenario from-compose compose-N.yaml --unproven --out OUT"},
	{1, "qualify --rehearse --suite all --repeat N --out OUT"},
	{1, "rescore runs-N --require passed"},
	{1, "compare runs-N --html OUT"},
	{200, "finding list --data patrol-N"},
	{200, "ledger verify --data patrol-N"},
	{200, "ledger export --data patrol-N"},
}

// thymusIn runs a command in a folder. A verdict of no is as good as one of yes.
func thymusIn(ctx context.Context, binary, dir, line string) error {
	line, output, _ := strings.Cut(line, " >")
	var said strings.Builder
	cmd := exec.CommandContext(ctx, binary, strings.Fields(line)...)
	if cmd.Dir, cmd.Stderr = dir, &said; output != "" {
		file, err := os.Create(filepath.Join(dir, output))
		if err != nil {
			return err
		}
		defer file.Close()
		cmd.Stdout = file
	}
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		return fmt.Errorf("%s: %w: %.500s", line, err, &said)
	}
	return nil
}

func writeInputs(ctx context.Context, binary, dir string, scale int) error {
	services := "services:\n"
	for i := range 3 * scale {
		services += fmt.Sprintf("  s%d: {image: app, depends_on: [%s], healthcheck: {test: 'true'}, environment: {PASSWORD: secret%[1]d}}\n", i, strings.Repeat("s0", min(i, 1)))
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, fmt.Sprintf("world-%d.yaml", 24*scale)), []byte(company(24*scale)), 0o600),
		os.WriteFile(filepath.Join(dir, fmt.Sprintf("compose-%d.yaml", 3*scale)), []byte(services), 0o600),
		thymusIn(ctx, binary, dir, fmt.Sprintf("qualify --rehearse --suite all --repeat %d --out runs-%[1]d", scale)),
		fillLedger(ctx, filepath.Join(dir, fmt.Sprint("patrol-", 200*scale)), 200*scale),
	)
}

func fillLedger(ctx context.Context, dir string, findings int) error {
	book, err := casebook.Create(ctx, dir)
	if err != nil {
		return err
	}
	defer book.Close()
	return times(findings, func(i int) error {
		name := fmt.Sprint("service-", i)
		return book.Report(ctx, tools.Finding{Report: tools.Report{Resource: name, Title: name + " is unhealthy", Description: strings.Repeat("It timed out. ", 20)}}, "bench")
	})
}

func benchCommands(ctx context.Context) error {
	binary, dir, err := buildThymus(ctx)
	defer func() { _ = os.RemoveAll(dir) }()
	if err == nil {
		err = errors.Join(writeInputs(ctx, binary, dir, 1), writeInputs(ctx, binary, dir, 10))
	}
	if err != nil {
		return err
	}
	fmt.Println("Commands, in milliseconds, at a usual size N and at ten times that")
	err = times(len(commands), func(i int) error {
		c := commands[i]
		return bothSizes(fmt.Sprintf("%s (N=%d)", c.line, c.usual), func(scale int) error {
			fill := strings.NewReplacer("N", fmt.Sprint(c.usual*scale), "OUT", fmt.Sprint("out-", time.Now().UnixNano()))
			return thymusIn(ctx, binary, dir, fill.Replace(c.line))
		})
	})
	if err != nil {
		return err
	}
	return benchConsole(ctx, dir)
}

// bothSizes prints the median times of some work, at the scales 1 and 10.
func bothSizes(name string, work func(scale int) error) error {
	var medians []any
	for _, scale := range []int{1, 10} {
		var taken []float64
		for total := 0.0; len(taken) < *rounds && total < 3; total += taken[len(taken)-1] {
			seconds, err := timed(func() error { return work(scale) })()
			if taken = append(taken, seconds); err != nil {
				return err
			}
		}
		medians = append(medians, 1000*median(taken))
	}
	fmt.Printf("  %-68s %9.1f %9.1f\n", append([]any{name}, medians...)...)
	return nil
}

// benchConsole asks for what Patrol's page does, of the ledgers that the commands read.
func benchConsole(ctx context.Context, dir string) error {
	urls, tokens := map[int]string{}, map[int]string{}
	for _, scale := range []int{1, 10} {
		book, err := casebook.Open(ctx, filepath.Join(dir, fmt.Sprint("patrol-", 200*scale)))
		if err != nil {
			return err
		}
		defer book.Close()
		if tokens[scale], err = book.CreateToken(ctx, "bench", true, casebook.Word{Actor: "bench"}); err != nil {
			return err
		}
		status := &station.Status{View: new(live.View), Turned: time.Now()}
		server := httptest.NewServer((&desk.Desk{Book: book, Status: func() *station.Status { return status }}).Handler())
		defer server.Close()
		urls[scale] = server.URL
	}
	paths := []string{"/view/inbox", "/view/findings", "/view/ledger", "/api/status", "/metrics"}
	return times(len(paths), func(i int) error {
		return bothSizes("The console's "+paths[i]+" (N=200 findings)", func(scale int) error {
			_, err := fetch(ctx, urls[scale]+paths[i], "", tokens[scale])
			return err
		})
	})
}
