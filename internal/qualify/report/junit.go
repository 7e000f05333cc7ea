package report

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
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
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// junit has a case for each scenario, which passes if all its runs did, and one for the campaign itself.
func (s *Summary) junit() []byte {
	suite := junitSuite{Name: "thymus qualify", Seconds: fmt.Sprintf("%.1f", s.Seconds)}
	add := func(name string, failed bool, message string, details []string) {
		c := junitCase{Name: name, Class: s.Agent.Name}
		if failed {
			c.Failure = &junitFailure{message, strings.Join(details, "\n")}
			suite.Failures++
		}
		suite.Cases, suite.Tests = append(suite.Cases, c), suite.Tests+1
	}
	for _, v := range s.Scenarios {
		var details []string
		for _, setback := range s.Setbacks {
			if filepath.Dir(setback.Dir) == v.ID {
				details = append(details, setback.Dir+": "+Plain(setback.Reason))
			}
		}
		add(v.ID, !v.AllPassed(), fmt.Sprintf("%d of %d runs passed", v.Passed, v.Planned), details)
	}
	add("the campaign", len(s.Problems) > 0, "it did not end cleanly", s.Problems)
	data, err := xml.MarshalIndent(suite, "", " ")
	if err != nil {
		panic(err) // it holds only strings and numbers
	}
	return append([]byte(xml.Header), append(data, '\n')...)
}
