// Package compose turns a Compose project into scenarios. It reads the project's files, and never
// touches its containers, volumes or networks.
package compose

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"

	"github.com/thymus-ops/thymus/internal/redact"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// Options say which project to read, and what the copy may hold.
type Options struct {
	Files    []string // a Compose file, and any that override it
	EnvFiles []string // or none for the .env beside it
	Profiles []string
	Without  []string // services
	Copy     []string // the mounted files and folders that are configuration
	Secret   []string // variables to replace, though they do not look secret
	Keep     []string // variables to keep, though they do

	// HealthTestOf gives an image's own healthcheck, or nil.
	HealthTestOf func(ctx context.Context, image string) ([]string, error)
}

const maxFileMiB = 1

// load also returns the variables that came from outside the Compose files.
func load(ctx context.Context, o *Options) (_ *types.Project, outside map[string]string, notes []string, _ error) {
	for _, file := range o.Files {
		data, err := userfile.Read(file, maxFileMiB)
		if err = cmp.Or(err, userfile.CheckYAML(file, data)); err != nil {
			return nil, nil, nil, err
		}
	}
	// The loader's warnings name what follows a stray $, which may be most of a password.
	var warnings strings.Builder
	logrus.SetOutput(&warnings)
	outside = map[string]string{}
	noteLookups := func(l *loader.Options) {
		if l.Interpolate == nil {
			return // it is only finding the files
		}
		lookup := l.Interpolate.LookupValue
		l.Interpolate.LookupValue = func(name string) (string, bool) {
			value, set := lookup(name)
			outside[name] = value
			return value, set
		}
	}
	options, err := cli.NewProjectOptions(o.Files, cli.WithOsEnv, cli.WithEnvFiles(o.EnvFiles...), cli.WithDotEnv,
		cli.WithDefaultProfiles(o.Profiles...), cli.WithLoadOptions(noteLookups))
	if err == nil {
		outside, err = dotenv.GetEnvFromFile(options.Environment, options.EnvFiles)
	}
	var project *types.Project
	if err == nil {
		project, err = options.LoadProject(ctx)
	}
	if err != nil {
		return nil, nil, nil, withoutValues(err, outside)
	}
	if err := checkLineEnds(project, options.EnvFiles); err != nil {
		return nil, nil, nil, err
	}
	if strings.Contains(warnings.String(), "variable is not set") {
		notes = append(notes, "some variables are not set, and are blank; docker compose config names them")
	}
	for _, name := range cli.DefaultOverrideFileNames {
		if _, err := os.Stat(filepath.Join(project.WorkingDir, name)); err == nil && len(o.Files) == 1 {
			notes = append(notes, name+" was not read; to have it read, name it too")
		}
	}
	return project, outside, notes, nil
}

// checkLineEnds refuses a file of variables that Compose reads as one line, which hides its secrets in the first value.
func checkLineEnds(project *types.Project, files []string) error {
	for _, service := range project.Services {
		for _, file := range service.EnvFiles {
			files = append(files, file.Path)
		}
	}
	for _, file := range files {
		data, _ := os.ReadFile(file) // the loader has read it, unless it is optional
		if bytes.ContainsRune(bytes.TrimSpace(data), '\r') && !bytes.Contains(data, []byte("\r\n")) {
			return fmt.Errorf("%s ends lines with CR alone, which Compose does not take for a line's end; save it with LF or CRLF", file)
		}
	}
	return nil
}

// quotesALine matches the loader's messages up to where they start to quote a file, secrets and all.
var quotesALine = regexp.MustCompile(`^.*?(line \d+: (unterminated quoted value|unexpected character)|unknown anchor|[Ii]nvalid (template|interpolation format for [^\s]*))`)

func withoutValues(err error, variables map[string]string) error {
	var secrets []string
	for name, value := range variables {
		if isSecret(name, value) {
			secrets = append(secrets, value)
		}
	}
	message := redact.Replacing(secrets, nil).MaskKnown(err.Error())
	if start := quotesALine.FindString(strings.ReplaceAll(message, "\n", " ")); start != "" {
		message = start
	}
	return errors.New(message)
}
