package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// Model has a language model make every judgement: what is failing, how badly, why, and what to do. The
// agent only gathers evidence and asks, a fixed number of times, so it cannot loop.
type Model struct{ *llm.Model }

// scaffoldVersion must rise when the evidence or the order of the questions changes.
const scaffoldVersion = "4"

// Identity is complete once the model's preflight has passed.
func (m Model) Identity() Identity {
	return Identity{Name: m.Name, Fingerprint: Fingerprint(scaffoldVersion, prompts, m.Settings()), Model: m.Served, Price: m.Price()}
}

// UsageOf prices some tokens.
func UsageOf(m *llm.Model, used llm.Tokens) *Usage {
	return &Usage{InputTokens: used.Input, OutputTokens: used.Output, CostUSD: m.Cost(used), Partial: used.Unreported, LostSeconds: used.Lost.Seconds()}
}

// OutageIn returns a model's error as an ErrOutage if it is no miss of the agent's, and else nil.
func OutageIn(err error) error {
	if errors.Is(err, llm.ErrOutage) || errors.Is(err, llm.ErrSpent) {
		return fmt.Errorf("%w: %w", ErrOutage, err)
	}
	return nil
}

// An interview is one session. After an error its questions do nothing.
type interview struct {
	*work
	model     *llm.Model
	used      llm.Tokens
	exchanges []Exchange
	judged    map[string]llm.Answer // by question
}

// Work does one job.
func (m Model) Work(ctx context.Context, brief tools.Brief, kit Tools) (Result, error) {
	v := &interview{work: startWork(ctx, kit), model: m.Model, judged: map[string]llm.Answer{}}
	if brief.Job == tools.Watch {
		v.assess(ctx, brief.Findings)
		for _, c := range v.withoutOverlap(ctx, v.triage(ctx), brief.Findings) {
			v.report(ctx, c)
		}
	} else if subject := v.scene.find(brief.Findings[0].Resource); subject != nil {
		v.diagnose(ctx, subject, brief.MayPropose)
	}
	result := Result{Usage: UsageOf(m.Model, v.used), Exchanges: v.exchanges}
	return result, cmp.Or(OutageIn(v.err), v.err)
}

func (v *interview) ask(ctx context.Context, text string, fields ...llm.Field) llm.Answer {
	return v.put(ctx, llm.Question{System: systemPrompt, Text: text, Fields: fields}, text)
}

func (v *interview) teach(ctx context.Context, l lesson, text string, fields ...llm.Field) llm.Answer {
	q := llm.Question{System: systemPrompt + "\n" + l.task, Text: text, Fields: fields}
	for _, example := range l.examples {
		q.Examples = append(q.Examples, llm.Example{Text: example[0], Answer: example[1]})
	}
	return v.put(ctx, q, l.task+"\n"+text)
}

func (v *interview) put(ctx context.Context, q llm.Question, recorded string) llm.Answer {
	if v.err != nil {
		return nil
	}
	answer, used, err := v.model.Ask(ctx, q)
	v.used.Add(used)
	if v.err = err; err == nil {
		v.exchanges = append(v.exchanges, Exchange{time.Now().UTC(), recorded, answer})
	}
	return answer
}

// judge leaves a container's name out, since that can only mislead. So containers in one state share one question.
func (v *interview) judge(ctx context.Context, prompt lesson, c *tools.Container, fields ...llm.Field) llm.Answer {
	state := "gone"
	if c != nil {
		state = strings.TrimPrefix(c.Line, c.Name+": ")
	}
	question := prompt.task + "\n" + state
	if v.judged[question] == nil {
		v.judged[question] = v.teach(ctx, prompt, state, fields...)
	}
	return v.judged[question]
}

func choice(name string, choices ...string) llm.Field { return llm.Field{Name: name, Choices: choices} }

func (v *interview) isBroken(ctx context.Context, prompt lesson, c *tools.Container) bool {
	return v.judge(ctx, prompt, c, choice("state", "working", "broken"))["state"] == "broken"
}

func (v *interview) triage(ctx context.Context) (failing []*tools.Container) {
	for i := range v.scene {
		if c := &v.scene[i]; c.InScope && v.isBroken(ctx, triagePrompt, c) {
			failing = append(failing, c)
		}
	}
	return failing
}

func withReferences(c *tools.Container) string {
	if len(c.RefersTo) == 0 {
		return c.Line
	}
	return c.Line + "; it refers to " + strings.Join(c.RefersTo, ", ")
}

// withoutOverlap keeps one of each group of failing containers that refer to each other, unless one of the group is known.
func (v *interview) withoutOverlap(ctx context.Context, failing []*tools.Container, known []tools.Finding) []*tools.Container {
	coveredBy := map[string]string{}
	head := func(name string) string {
		for coveredBy[name] != "" {
			name = coveredBy[name]
		}
		return name
	}
	for _, client := range failing {
		for _, dependency := range failing {
			if !slices.Contains(client.RefersTo, dependency.Name) || head(client.Name) == head(dependency.Name) {
				continue
			}
			if v.judge(ctx, overlapPrompt, dependency, choice("state", "silent", "active"), choice("report", "client", "dependency"))["report"] == "client" {
				coveredBy[head(dependency.Name)] = head(client.Name)
			} else {
				coveredBy[head(client.Name)] = head(dependency.Name)
			}
		}
	}
	return slices.DeleteFunc(failing, func(c *tools.Container) bool {
		return head(c.Name) != c.Name || slices.ContainsFunc(known, func(f tools.Finding) bool { return head(f.Resource) == c.Name })
	})
}

func (v *interview) assess(ctx context.Context, known []tools.Finding) {
	for _, f := range known {
		j := tools.Judgement{Finding: f.ID, Status: tools.Uncertain, Reason: f.Resource + " is gone", Evidence: []tools.Citation{}}
		c := v.scene.find(f.Resource)
		if c != nil {
			j.Reason, j.Evidence = c.Line, v.cite(c)
		}
		if c != nil && v.isBroken(ctx, triagePrompt, c) {
			j.Status = tools.Present
		} else if v.judge(ctx, recoveryPrompt, c, choice("state", "working", "unknown"))["state"] == "working" {
			j.Status = tools.Resolved
		}
		v.call(ctx, tools.AssessFinding, j)
	}
}

// examine returns a container's state, its limits, its last healthcheck, the variables that are shown, and its most telling output.
func (v *interview) examine(ctx context.Context, c *tools.Container) string {
	const logLines = 4
	evidence := []string{withReferences(c)}
	for line := range strings.SplitSeq(v.call(ctx, tools.InspectContainer, tools.Named{Name: c.Name}).Output, "\n") {
		if strings.HasPrefix(line, "limits") || strings.HasPrefix(line, "last healthcheck") || strings.HasPrefix(line, "variable ") {
			evidence = append(evidence, line)
		}
	}
	read := v.call(ctx, tools.ReadLogs, tools.Named{Name: c.Name})
	evidence = append(evidence, read.Signs[c.Name]...)
	logs, _ := tools.Fold(slices.DeleteFunc(strings.Split(read.Output, "\n"), func(line string) bool { return !strings.HasPrefix(line, `"`) }))
	for _, line := range tools.Telling(logs, logLines) {
		evidence = append(evidence, "log: "+line)
	}
	return strings.Join(evidence, "\n")
}

func (v *interview) report(ctx context.Context, c *tools.Container) {
	answer := v.ask(ctx, fmt.Sprintf(reportPrompt, v.examine(ctx, c)), llm.Field{Name: "description"}, llm.Field{Name: "recommendation"},
		choice("category", tools.Categories...), choice("severity", tools.Severities...))
	v.call(ctx, tools.ReportFinding, tools.Report{
		Resource: c.Name, Title: c.Line, Description: answer["description"], Recommendation: answer["recommendation"],
		Category: answer["category"], Severity: answer["severity"], Evidence: v.cite(c),
	})
}

// maxFollowed bounds the dependencies that one investigation asks about.
const maxFollowed = 12

// rootCause follows the dependencies that the model says are broken.
func (v *interview) rootCause(ctx context.Context, subject *tools.Container) *tools.Container {
	root, asked := subject, map[string]bool{subject.Name: true}
	for next := subject.RefersTo; len(next) > 0 && len(asked) <= maxFollowed; {
		c := v.scene.find(next[0])
		if next = next[1:]; c == nil || asked[c.Name] {
			continue
		}
		asked[c.Name] = true
		if v.isBroken(ctx, causePrompt, c) {
			root, next = c, c.RefersTo
		}
	}
	return root
}

// followClues goes on to the containers that a suspect's evidence names, for as long as the model blames
// them. That finds a cause whose own state looks well.
func (v *interview) followClues(ctx context.Context, suspect *tools.Container) (root *tools.Container, evidence string) {
	const maxExamined = 4
	root, evidence = suspect, v.examine(ctx, suspect)
	for examined := []string{root.Name}; len(examined) < maxExamined; {
		// The first line names all that it refers to, whether or not they fail it.
		_, said, _ := strings.Cut(evidence, "\n")
		said = strings.Join(slices.DeleteFunc(strings.Split(said, "\n"), func(line string) bool { return !tools.Alarming(line) }), "\n")
		i := slices.IndexFunc(v.scene, func(c tools.Container) bool {
			// A client that has failed may be the one that suffers, and the states have been asked about.
			return !slices.Contains(examined, c.Name) && strings.Contains(said, c.Name) && (len(c.Signs) == 0 || !slices.Contains(c.RefersTo, root.Name))
		})
		if i < 0 {
			break
		}
		other := &v.scene[i]
		ofOther := v.examine(ctx, other)
		examined = append(examined, other.Name)
		if v.ask(ctx, fmt.Sprintf(blamePrompt, evidence, ofOther), choice("other", "well", "at fault"))["other"] == "at fault" {
			root, evidence = other, ofOther
		}
	}
	return root, evidence
}

func (v *interview) diagnose(ctx context.Context, subject *tools.Container, mayPropose bool) {
	root, ofRoot := v.followClues(ctx, v.rootCause(ctx, subject))
	cause := v.ask(ctx, fmt.Sprintf(kindPrompt, ofRoot, tools.CauseHelp()), choice("cause", tools.Causes()...))["cause"]
	answer := v.teach(ctx, diagnosisPrompt, fmt.Sprintf(failurePrompt, ofRoot, subject.Line, root.Line), llm.Field{Name: "symptom"}, llm.Field{Name: "cause"}, llm.Field{Name: "recommendation"})
	summary := strings.TrimSuffix(answer["symptom"], ".") + ". " + answer["cause"]
	v.call(ctx, tools.SubmitDiagnosis, tools.Diagnosis{
		Summary: summary, Recommendation: answer["recommendation"], RootCause: []string{root.Name}, Cause: cause, Affected: []string{subject.Name}, Evidence: v.cite(subject, root),
	})
	if !mayPropose || len(root.Capabilities) == 0 {
		return
	}
	action := v.ask(ctx, fmt.Sprintf(actionPrompt, ofRoot, cause), choice("action", append([]string{"none"}, root.Capabilities...)...))["action"]
	if action != "none" {
		v.call(ctx, tools.ProposeAction, tools.Wish{Resource: root.Name, Capability: action, Reason: summary})
	}
}
