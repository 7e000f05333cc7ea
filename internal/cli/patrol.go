package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/console/desk"
	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/notify"
	"github.com/thymus-ops/thymus/internal/patrol/outside"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

type patrolFlags struct {
	bookFlags
	agents   agentFlags
	autonomy autonomyFlags
	config   station.Config
	scope    live.Scope

	mode, context, name, address, url string
	webhook, format, heartbeat        string
	once                              bool
}

func patrolCommand() *cobra.Command {
	var f patrolFlags
	cmd := &cobra.Command{
		Use:   "patrol",
		Short: "Watch a Docker host, and propose or carry out repairs",
		Long:  "Watch a Docker host. By default it only reports, needs no model, and changes nothing.",
		Example: `  thymus patrol --once
  thymus patrol --mode approval --project shop
  thymus patrol --mode autonomous --qualified thymus-runs`,
		Args: noArguments,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.mode, "mode", string(patrol.Monitor), "monitor: findings only; approval: a person decides on each action; autonomous: it acts alone where that is earned")
	flags.BoolVar(&f.once, "once", false, "do what is due, print how things stand, and exit")
	flags.StringArrayVar(&f.scope.Projects, "project", nil, "watch only this Compose project; repeat for several")
	flags.StringArrayVar(&f.scope.Labels, "label", nil, "watch only containers with this KEY or KEY=VALUE; repeat to require several")
	flags.DurationVar(&f.config.Sweep, "sweep", time.Minute, "how often to read every container, for what raises no event")
	flags.StringVar(&f.address, "addr", "127.0.0.1:8420", "where the console listens; port 0 picks a free one, and off is none")
	flags.StringVar(&f.url, "url", "", "the console's address behind a proxy, such as https://patrol.example.com")
	flags.StringVar(&f.name, "name", "", "what the console and notifications call this host (default its host name)")
	flags.StringVar(&f.webhook, "webhook", "", "a URL to announce to (default $THYMUS_WEBHOOK, which other users cannot see)")
	flags.StringVar(&f.format, "webhook-format", "", "json, slack or ntfy (default $THYMUS_WEBHOOK_FORMAT, or slack for hooks.slack.com, ntfy for ntfy.sh, else json)")
	flags.StringVar(&f.heartbeat, "heartbeat", "", "a URL to call each minute while Patrol is healthy (default $THYMUS_HEARTBEAT)")
	showEnvFlag(cmd, &f.config.ShownEnv)
	f.add(cmd, "log as JSON lines; with --once, print one JSON object")
	f.agents.add(cmd, "sessions")
	f.autonomy.add(cmd)
	contextFlag(cmd, &f.context)
	flags.Lookup("agent").Usage = "who patrols: rules, PROVIDER:MODEL, exec:COMMAND or image:REF"
	for _, name := range []string{"max-spend", "max-tokens"} {
		flags.Lookup(name).Usage = strings.Replace(flags.Lookup(name).Usage, ",", " a day,", 1)
	}
	cmd.AddCommand(orderCommands()...)
	return cmd
}

// outlets are the ways in which Patrol reaches people. Any may be nil.
type outlets struct {
	console   *url.URL
	webhook   *notify.Webhook
	heartbeat *notify.Endpoint
}

func (f *patrolFlags) check(cmd *cobra.Command) error {
	f.config.Mode = patrol.Mode(strings.ToLower(f.mode))
	switch {
	case !slices.Contains([]patrol.Mode{patrol.Monitor, patrol.Approval, patrol.Autonomous}, f.config.Mode):
		return fmt.Errorf("--mode is %q; choose monitor, approval or autonomous", f.mode)
	case len(f.agents.names) > 1:
		return errors.New("one agent patrols at a time; give --agent once")
	case f.config.Sweep < time.Second || f.config.Sweep > time.Hour:
		return fmt.Errorf("--sweep is %s; it must be from 1s to 1h", f.config.Sweep)
	}
	return cmp.Or(f.scope.Check(), f.autonomy.check(cmd, f.config.Mode))
}

func (f *patrolFlags) outlets() (o outlets, err error) {
	if f.url != "" {
		if o.console, err = url.Parse(f.url); err != nil || o.console.Host == "" || o.console.Scheme != "http" && o.console.Scheme != "https" {
			return o, fmt.Errorf("--url is %q; give the address that people open, such as https://patrol.example.com", f.url)
		}
	}
	if text := cmp.Or(f.heartbeat, os.Getenv("THYMUS_HEARTBEAT")); text != "" {
		o.heartbeat = new(notify.Endpoint)
		if *o.heartbeat, err = notify.ParseEndpoint("heartbeat", text); err != nil {
			return o, err
		}
	}
	format := cmp.Or(f.format, os.Getenv("THYMUS_WEBHOOK_FORMAT"))
	text := cmp.Or(f.webhook, os.Getenv("THYMUS_WEBHOOK"))
	if text == "" && f.format != "" {
		return o, errors.New("--webhook-format is for a webhook; give --webhook, or set $THYMUS_WEBHOOK")
	}
	if text != "" {
		o.webhook = &notify.Webhook{Host: f.name, Console: f.url, Log: f.config.Log}
		if o.webhook.To, err = notify.ParseEndpoint("webhook", text); err == nil {
			o.webhook.Format, err = notify.ParseFormat(format, o.webhook.To)
		}
	}
	return o, err
}

// prepare reaches the engine and the agent, and writes nothing.
func (f *patrolFlags) prepare(cmd *cobra.Command) (*docker.Engine, error) {
	f.agents.models.Period = 24 * time.Hour
	entrants, err := f.agents.entrants(cmd)
	if err != nil {
		return nil, err
	}
	const withNoModel = 2
	f.config.Agent, f.config.Sessions = entrants[0].Agent, cmp.Or(entrants[0].AtOnce, withNoModel)
	engine, err := docker.Connect(cmd.Context(), f.context)
	if err != nil {
		return nil, err
	}
	if guest, ok := f.config.Agent.(*outside.Container); ok {
		guest.Labels = map[string]string{live.PatrolLabel: "off"}
		err = guest.Locate(cmd.Context(), engine)
	}
	if model := entrants[0].Model; err == nil && model != nil {
		err = model.Preflight(cmd.Context())
	}
	if err == nil && f.config.Mode == patrol.Autonomous {
		f.config.Autonomy, err = f.autonomy.earned(cmd.Context(), patrol.Identify(f.config.Agent, f.config.ShownEnv))
	}
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return engine, nil
}

func (f *patrolFlags) logger(cmd *cobra.Command) *slog.Logger {
	var options slog.HandlerOptions
	if f.once {
		options.Level = slog.LevelError // the result says the rest
	}
	if f.asJSON {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &options))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &options))
}

func (f *patrolFlags) run(cmd *cobra.Command, _ []string) error {
	hostname, _ := os.Hostname() // with none, --name gives one
	f.name, f.config.Log = cmp.Or(f.name, hostname), f.logger(cmd)
	out, err := f.outlets()
	if err = cmp.Or(f.check(cmd), err); err != nil {
		return err
	}
	engine, err := f.prepare(cmd)
	if err != nil {
		return err
	}
	defer engine.Close()
	ctx, host := cmd.Context(), live.NewHost(engine, f.scope)
	book, err := f.open(ctx, casebook.Create)
	if err != nil {
		return err
	}
	defer book.Close()
	if taken, err := book.TakeDuty(ctx, 2*time.Second); !taken {
		return cmp.Or(err, fmt.Errorf("another thymus is patrolling, or carrying out an action, from %s; see what it has found with: thymus finding list; or wait for it, or choose another --data", f.dir))
	}
	var listener net.Listener
	if !f.once && f.address != "off" {
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", f.address); err != nil {
			return fmt.Errorf("%w; choose another HOST:PORT with --addr, or off", err)
		}
		defer listener.Close()
	}
	if out.webhook != nil {
		out.webhook.Book, f.config.Alert = book, out.webhook.Alert
		if err := out.webhook.Begin(ctx); err != nil {
			return err
		}
	}
	s, err := station.Begin(ctx, book, host, f.config)
	if err != nil {
		return err
	}
	if f.once {
		return f.lookOnce(cmd, s, book, out)
	}
	d := &desk.Desk{Book: book, Status: s.Status, Name: f.name, URL: out.console}
	return f.stayOnDuty(ctx, s, d, listener, out)
}

func (f *patrolFlags) lookOnce(cmd *cobra.Command, s *station.Station, book *casebook.Book, out outlets) error {
	ctx := cmd.Context()
	trouble := s.Once(ctx)
	state, err := book.State(ctx)
	if err != nil {
		return err
	}
	if out.webhook != nil {
		if err := out.webhook.Flush(ctx); err != nil {
			trouble = errors.Join(trouble, fmt.Errorf("the webhook failed, and the next run tries again: %w", err))
		}
	}
	if out.heartbeat != nil && trouble == nil {
		if err := out.heartbeat.Ping(ctx); err != nil {
			trouble = fmt.Errorf("the heartbeat failed: %w", err)
		}
	}
	summary := station.Summarise(state, s.Status())
	return errors.Join(f.print(cmd, summary, describeSummary(&summary, state)), trouble)
}

func (f *patrolFlags) stayOnDuty(ctx context.Context, s *station.Station, d *desk.Desk, listener net.Listener, out outlets) (err error) {
	log := f.config.Log
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var beside sync.WaitGroup
	healthy := func() bool { return s.Status().Healthy() }
	if out.webhook != nil {
		d.WebhookFailing = out.webhook.Failing
		healthy = func() bool { return s.Status().Healthy() && !out.webhook.Failing() }
		beside.Go(func() { out.webhook.Run(ctx) })
	}
	if out.heartbeat != nil {
		beside.Go(func() { notify.Heartbeat(ctx, *out.heartbeat, time.Minute, healthy, log) })
	}
	if listener != nil {
		log.InfoContext(ctx, "The console needs a token, from: thymus token create NAME", "kind", "console", "url", "http://"+listener.Addr().String())
		beside.Go(func() {
			err = d.Serve(ctx, listener)
			stop()
		})
	}
	s.Run(ctx)
	beside.Wait()
	if out.webhook != nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = out.webhook.Flush(last) // the next start sends what is left
	}
	return err
}
