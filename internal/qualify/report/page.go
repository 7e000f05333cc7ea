package report

import (
	_ "embed"
	"html/template"
	"io"
	"iter"

	"github.com/thymus-ops/thymus/internal/console"
	"github.com/thymus-ops/thymus/internal/inorder"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

var pageTemplate = console.Template(pageSource, template.FuncMap{
	"agentTable": agentTable, "pairTable": pairTable, "scenarioTable": scenarioTable, "suiteTable": suiteTable, "chart": chartOf,
	"reasons": reasons, "remarks": remarks, "stories": stories,
	"style":   func() template.CSS { return template.CSS(console.Style + pageStyle) },
	"omitted": func(s *pool.Summary) int { return max(0, len(s.Runs)-maxStories) },
})

// WritePage writes one HTML file that needs no other, and runs no script.
func WritePage(path string, s *pool.Summary) error {
	return write(path, func(w io.Writer) error { return pageTemplate().Execute(w, s) })
}

// maxStories keeps the page to what a browser opens quickly. Failures come first.
const maxStories = 1000

// A story is one run, as the page tells it.
type story struct {
	pool.Run
	Agent   string
	Record  *record.Run
	Score   score.Score
	Moments []moment
	Omitted int
	Problem error // in reading it
}

// stories reads each record shortly before its turn, so that only a few are in memory.
func stories(s *pool.Summary) iter.Seq[story] {
	return inorder.Map(min(len(s.Runs), maxStories), func(i int) story { return storyOf(s, s.Runs[i]) })
}

func storyOf(s *pool.Summary, run pool.Run) story {
	told := story{Run: run}
	for i := range s.Agents {
		if s.Agents[i].Fingerprint == run.Subject.Fingerprint {
			told.Agent = s.Agents[i].Label
		}
	}
	if told.Record, told.Score, told.Problem = pool.Read(run.Dir); told.Problem == nil {
		told.Moments, told.Omitted = timelineOf(told.Record)
	}
	return told
}
