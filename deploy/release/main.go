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
	compile := exec.CommandContext(context.Background(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, "./cmd/thymus")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, err
	}
	info, errInfo := buildinfo.ReadFile(program)
	readme, errReadme := os.ReadFile("README.md")
	err = errors.Join(errInfo, errReadme, os.WriteFile(filepath.Join(folder, "README.md"), readme, 0o644),
		os.CopyFS(filepath.Join(folder, "docs"), os.DirFS("docs")), os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("examples")))
	if err != nil {
		return "", nil, err
	}
	var packed bytes.Buffer
	err = pack(&packed, os.DirFS(staging))
	return fmt.Sprintf("thymus_%s_%s_%s%s", strings.Trim(info.Main.Version, "()"), system, processor, extension), packed.Bytes(), err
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
