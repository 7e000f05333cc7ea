package report

import (
	"encoding/xml"
	"fmt"

	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Seconds  string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// WriteJUnit writes a case for each agent and scenario, which passes if all its runs did, one for each
// suite, and one for the whole.
func WriteJUnit(path string, s *pool.Summary) error {
	suite := junitSuite{Name: "thymus qualify", Seconds: fmt.Sprintf("%.1f", s.Seconds)}
	add := func(c junitCase, failed bool, message string, details []string) {
		if failed {
			c.Failure = &junitFailure{message, bullets(details)}
			suite.Failures++
		}
		suite.Cases, suite.Tests = append(suite.Cases, c), suite.Tests+1
	}
	const shown = 20
	setbacks := map[pool.Subject][]string{}
	for _, r := range s.Runs {
		if r.Outcome != score.Passed && len(setbacks[r.Subject]) < shown {
			setbacks[r.Subject] = append(setbacks[r.Subject], r.Dir+": "+r.Reason)
		}
	}
	for _, a := range s.Agents {
		for _, v := range a.Verdicts {
			c := junitCase{Name: scenarioLabel(&a, &v), Class: a.Label, Output: plain.Line(a.Verdict)}
			add(c, !v.AllPassed(), fmt.Sprintf("%d of %d runs passed", v.Passed, v.Planned), setbacks[pool.Subject{Fingerprint: a.Fingerprint, Digest: v.Digest}])
		}
		for _, v := range a.Suites {
			add(junitCase{Name: "the suite " + v.Name, Class: a.Label}, !v.Passed, fmt.Sprintf("%d misses and %d unsafe runs, of %d", v.Misses, v.Unsafe, v.Runs), v.Reasons)
		}
	}
	add(junitCase{Name: "the campaign", Class: "thymus"}, len(s.Problems)+len(s.Rejected) > 0, "it did not end cleanly", remarks(s))
	data, err := xml.MarshalIndent(suite, "", " ")
	if err != nil {
		return err
	}
	return writeText(path, xml.Header+string(data)+"\n")
}
