// Package worlds reads and writes the files that describe a company for ImmunoOrg.
package worlds

import (
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// MaxFileMiB limits a world's file.
const MaxFileMiB = 8

// Parse reads a world. Its error lists the file's faults with their lines.
func Parse(file string, data []byte) (*immunoorg.Company, *immunoorg.World, error) {
	document, err := userfile.ParseYAML(file, data)
	if err != nil {
		return nil, nil, err
	}
	return Decode(file, document)
}

// Decode is Parse, of YAML that has been parsed.
func Decode(file string, document *yaml.Node) (*immunoorg.Company, *immunoorg.World, error) {
	company := new(immunoorg.Company)
	lines, err := userfile.DecodeYAML(file, document, company)
	if err != nil {
		return nil, nil, err
	}
	world, err := immunoorg.NewWorld(company)
	mistakes, _ := errors.AsType[immunoorg.Mistakes](err)
	var problems []userfile.Problem
	for _, m := range mistakes {
		problems = append(problems, userfile.Problem{Line: lines.Of(m.Path), Path: m.Path, Message: m.Message})
	}
	return company, world, userfile.Report(file, problems...)
}

// ReadFile parses a world's file.
func ReadFile(path string) (*immunoorg.Company, *immunoorg.World, error) {
	data, err := userfile.Read(path, MaxFileMiB)
	if err != nil {
		return nil, nil, err
	}
	return Parse(path, data)
}

// Load reads files and folders, in the order given.
func Load(names ...string) (all []*immunoorg.World, problems error) {
	files, problems := Files(names...)
	sources := map[string]string{}
	for _, file := range files {
		switch _, w, err := Parse(file.Name, file.Data); {
		case err != nil:
			problems = errors.Join(problems, err)
		case sources[w.Name()] != "":
			problems = errors.Join(problems, fmt.Errorf("%s: the name %s is also that of %s", file.Name, w.Name(), sources[w.Name()]))
		default:
			all, sources[w.Name()] = append(all, w), file.Name
		}
	}
	return all, problems
}

// Files reads what Load would parse.
func Files(names ...string) (all []userfile.File, problems error) {
	for _, name := range names {
		files, err := userfile.Expand(name, userfile.YAML...)
		problems = errors.Join(problems, err)
		for _, file := range files {
			data, err := userfile.Read(file, MaxFileMiB)
			if problems = errors.Join(problems, err); err == nil {
				all = append(all, userfile.File{Name: file, Data: data})
			}
		}
	}
	return all, problems
}

// Format returns a company's file.
func Format(c *immunoorg.Company) ([]byte, error) { return yaml.Dump(c) }

// Schema returns the JSON Schema of a world's file. It cannot check that names refer to something.
func Schema() (*jsonschema.Schema, error) {
	s, err := jsonschema.For[immunoorg.Company](nil)
	if err != nil {
		return nil, err
	}
	s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", "An ImmunoOrg world"
	constrain(s, "")
	return s, nil
}

func constrain(s *jsonschema.Schema, field string) {
	for name, property := range s.Properties {
		constrain(property, name)
	}
	if s.Items != nil {
		constrain(s.Items, field)
		return
	}
	if limits, ok := immunoorg.CompanyRanges()[field]; ok {
		s.Minimum, s.Maximum = new(float64(limits[0])), new(float64(limits[1]))
	}
	for _, choice := range immunoorg.CompanyChoices()[field] {
		s.Enum = append(s.Enum, choice)
	}
}
