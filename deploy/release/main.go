// Command release builds a static archive of Thymus for each platform, with their checksums. Run it from the root of the
// repository; Go takes the version from Git, so tag the commit first.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	out       = flag.String("out", "dist", "the folder for the archives")
	platforms = flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "to build for")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := release(); err != nil {
		log.Fatal("release: ", err)
	}
}

func release() error {
	if err := os.MkdirAll(*out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for platform := range strings.SplitSeq(*platforms, ",") {
		system, processor, _ := strings.Cut(platform, "/")
		name, archive, err := build(system, processor)
		if err == nil {
			err = os.WriteFile(filepath.Join(*out, name), archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		log.Print(filepath.Join(*out, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(*out, "SHA256SUMS"), sums, 0o644)
}

// build returns an archive of one folder, which holds the program, the manual and the examples.
func build(system, processor string) (name string, archive []byte, err error) {
	staging, err := os.MkdirTemp("", "thymus-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(staging)
	folder, program, extension, pack := filepath.Join(staging, "thymus"), "thymus", ".tar.gz", packTar
	if system == "windows" {
		program, extension, pack = "thymus.exe", ".zip", packZip
	}
	program = filepath.Join(folder, program)
	compile := exec.CommandContext(context.Background(), "go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", program, "./cmd/thymus")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, err
	}
	info, errInfo := buildinfo.ReadFile(program)
	if err := errors.Join(errInfo, addDocuments(folder), addNotices(folder, compile.Env)); err != nil {
		return "", nil, err
	}
	var packed bytes.Buffer
	err = pack(&packed, os.DirFS(staging))
	return fmt.Sprintf("thymus_%s_%s_%s%s", strings.Trim(info.Main.Version, "()"), system, processor, extension), packed.Bytes(), err
}

func addDocuments(folder string) error {
	tracked, err := exec.CommandContext(context.Background(), "git", "ls-files", "-z", "README.md", "docs", "examples", "deploy/*.service").Output()
	for name := range strings.FieldsFuncSeq(string(tracked), func(r rune) bool { return r == 0 }) {
		err = errors.Join(err, copyFile(name, filepath.Join(folder, name)))
	}
	return err
}

// addNotices copies the licences of what is linked into the program.
func addNotices(folder string, env []string) error {
	list := exec.CommandContext(context.Background(), "go", "list", "-deps", "-f",
		"{{if .Standard}}go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}", "./cmd/thymus")
	list.Env = env
	modules, err := list.Output()
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(modules)))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, errDir := os.ReadDir(dir)
		err = errors.Join(err, errDir)
		for _, entry := range entries {
			if !entry.IsDir() && notice.MatchString(entry.Name()) {
				err = errors.Join(err, copyFile(filepath.Join(dir, entry.Name()), filepath.Join(folder, "licences", module, entry.Name())))
			}
		}
	}
	return err
}

var notice = regexp.MustCompile(`(?i)^(licen[cs]e|notice|copying)`)

func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	return errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, info.Mode()|0o644))
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}
