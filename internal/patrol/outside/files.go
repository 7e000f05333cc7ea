package outside

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// A file is part of a program, as it was when its fingerprint was taken.
type file struct {
	path string
	info os.FileInfo
}

// filesAmong finds each argument that names a file, alone or as --flag=FILE.
func filesAmong(arguments []string) (files []file) {
	for _, path := range arguments {
		if strings.HasPrefix(path, "-") {
			_, path, _ = strings.Cut(path, "=")
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, file{path, info})
		}
	}
	return files
}

func digestFiles(files []file) ([]byte, error) {
	digest := sha256.New()
	for _, f := range files {
		opened, err := os.Open(f.path)
		if err != nil {
			return nil, err
		}
		_, err = io.Copy(digest, opened)
		if err = errors.Join(err, opened.Close()); err != nil {
			return nil, err
		}
	}
	return digest.Sum(nil), nil
}

// checkUnchanged keeps an edited program's runs from being credited to the first.
func checkUnchanged(files []file) error {
	for _, f := range files {
		if now, err := os.Stat(f.path); err != nil || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime()) {
			return fmt.Errorf("%s has changed since its fingerprint was taken", f.path)
		}
	}
	return nil
}
