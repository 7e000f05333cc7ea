package compose

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// maxCopiedKiB leaves a scenario within the limit of its file.
const maxCopiedKiB = 512

// mounts gives the copy new volumes, generated secrets, and the text of the files that were listed.
func (c *copier) mounts(from *types.ServiceConfig, to *scenario.Service) error {
	to.Volumes, to.Files = map[string]string{}, map[string]string{}
	volumes := from.Volumes
	for _, tmpfs := range from.Tmpfs {
		target, _, _ := strings.Cut(tmpfs, ":")
		volumes = append(volumes, types.ServiceVolumeConfig{Type: types.VolumeTypeTmpfs, Target: target})
	}
	for _, reference := range from.Configs {
		target := path.Join("/", cmp.Or(reference.Target, reference.Source))
		if config := c.project.Configs[reference.Source]; config.Content != "" {
			to.Files[target] = config.Content
		} else {
			volumes = append(volumes, types.ServiceVolumeConfig{Type: types.VolumeTypeBind, Source: config.File, Target: target})
		}
	}
	for _, reference := range from.Secrets {
		target := cmp.Or(reference.Target, reference.Source)
		if !path.IsAbs(target) {
			target = path.Join("/run/secrets", target)
		}
		to.Files[target] = c.secrets.replacement(valueOf(reference.Source, c.project.Secrets[reference.Source]))
	}

	for _, v := range volumes {
		switch target := path.Clean(v.Target); {
		case !scenario.IsContainerPath(target):
			c.note("%s: left out the mount at %s", from.Name, target)
		case v.Type == types.VolumeTypeTmpfs:
			to.Tmpfs = append(to.Tmpfs, target)
		case v.Type == types.VolumeTypeVolume:
			to.Volumes[target] = c.alias("volume", cmp.Or(v.Source, from.Name+target))
			c.note("%s: the volume at %s is a new, empty one", from.Name, target)
		default:
			before := len(to.Files)
			if err := c.copyListed(v.Source, target, to.Files); err != nil {
				return err
			}
			if n := len(to.Files) - before; n > 0 {
				c.note("%s: the mount at %s has only the text of the listed files (%d)", from.Name, target, n)
			} else if info, err := os.Stat(v.Source); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
				c.note("%s: left out the mount at %s", from.Name, target)
			} else {
				c.note("%s: left out the mount at %s; if it is configuration, give --copy %s", from.Name, target, v.Source)
			}
		}
	}
	return nil
}

// copyListed takes what the user listed of a mount's source, which may be all of it.
func (c *copier) copyListed(source, target string, files map[string]string) error {
	for _, listed := range c.Copy {
		root, err := filepath.Abs(listed)
		if err != nil {
			return err
		}
		below, inside := relativeTo(source, root)
		if _, around := relativeTo(root, source); around {
			root, below = source, "."
		} else if !inside {
			continue
		}
		c.copied[listed] = true
		// A link that the user listed is followed. Those inside a folder may lead anywhere, and are not.
		if root, err = filepath.EvalSymlinks(root); err != nil {
			return fmt.Errorf("--copy %s: %w", listed, err)
		}
		err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			within, _ := relativeTo(root, file)
			return c.copyFile(file, path.Join(target, filepath.ToSlash(below), filepath.ToSlash(within)), files)
		})
		if err != nil {
			return fmt.Errorf("--copy %s: %w", listed, err)
		}
	}
	return nil
}

func relativeTo(dir, file string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, file)
	return relative, err == nil && filepath.IsLocal(relative)
}

func (c *copier) copyFile(file, target string, files map[string]string) error {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		c.note("%s is no plain file, and is left out", file)
		return err
	}
	data, err := userfile.Read(file, maxFileMiB)
	switch c.size += len(data); {
	case err != nil:
		return err
	case c.size > maxCopiedKiB<<10:
		return fmt.Errorf("the files come to over %d KiB; list only configuration", maxCopiedKiB)
	case !utf8.Valid(data) || strings.ContainsRune(string(data), 0):
		return fmt.Errorf("%s is not UTF-8 text, so its secrets cannot be found; list the other files by name", file)
	}
	files[target] = string(data)
	return nil
}
