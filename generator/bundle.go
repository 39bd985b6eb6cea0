package generator

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"

	"kite/internal/base/input"
	"kite/runtime"
)

// A Bundle is a script with the files that it loads and reads.
type Bundle struct {
	// Files are in order of path.
	Files []File
	// Script and VarFiles are paths of Files.
	Script   string
	VarFiles []string
}

// A File is one file of a bundle.
type File struct {
	// Path is relative to the bundle's top, with slashes.
	Path string
	// Source is the absolute path that the content came from.
	Source  string
	Content string
}

// newBundle keeps the files' places relative to each other. They go into a
// subfolder, where a listing does not meet the entries that the kubelet adds.
func newBundle(program *runtime.Program, opened, varFiles []string) (*Bundle, error) {
	texts := map[string]string{}
	var sources []string
	for _, file := range program.Files {
		for module := range file.Loads {
			if filepath.IsAbs(module) {
				return nil, fmt.Errorf("%s: cannot bundle %s, since the Pod will not have that path; load it by a relative one", file.Path, module)
			}
		}
		source, err := filepath.Abs(file.Path)
		if err != nil {
			return nil, err
		}
		sources, texts[source] = append(sources, source), file.Text
	}
	for _, source := range opened {
		if info, err := os.Stat(source); err == nil && info.Mode().IsRegular() {
			sources = append(sources, source)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return nil, err
		}
	}
	top, folder := commonFolder(sources), "app"
	if filepath.Base(sources[0]) == "main.star" && top == program.Dir {
		// The folder gives the controller its name.
		folder = filepath.Base(top)
	}
	b := new(Bundle)
	for i, source := range sources {
		relative, _ := filepath.Rel(top, source)
		name := path.Join(folder, filepath.ToSlash(relative))
		if i == 0 {
			b.Script = name
		}
		if err := b.add(name, source, texts[source]); err != nil {
			return nil, err
		}
	}
	for i, file := range varFiles {
		b.VarFiles = append(b.VarFiles, fmt.Sprintf("kite-vars/%d.yaml", i+1))
		source, err := filepath.Abs(file)
		if err == nil {
			err = b.add(b.VarFiles[i], source, "")
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(b.Files, func(x, y File) int { return strings.Compare(x.Path, y.Path) })
	return b, b.checkSize()
}

// add reads a file as it is. A script's text counts instead if the file does not
// have it, as for a shipped script.
func (b *Bundle) add(name, source, text string) error {
	if slices.ContainsFunc(b.Files, func(f File) bool { return f.Path == name }) {
		return nil
	}
	if info, err := os.Stat(source); err == nil && info.Mode().IsRegular() {
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		if decoded, _ := input.Read(source, bytes.NewReader(content)); text == "" || decoded == text {
			text = string(content)
		}
	} else if text == "" {
		return fmt.Errorf("cannot bundle %s, since it is not a regular file", source)
	}
	b.Files = append(b.Files, File{name, source, text})
	return nil
}

func commonFolder(files []string) string {
	top := filepath.Dir(files[0])
	for _, file := range files {
		for {
			if relative, _ := filepath.Rel(top, file); filepath.IsLocal(relative) {
				break
			}
			top = filepath.Dir(top)
		}
	}
	return top
}

func (b *Bundle) checkSize() error {
	total := 0
	for _, file := range b.Files {
		total += len(file.key()) + len(file.Content)
	}
	if total <= corev1.MaxSecretSize {
		return nil
	}
	largest := slices.MaxFunc(b.Files, func(x, y File) int { return len(x.Content) - len(y.Content) })
	return fmt.Errorf("the script and its files take %d KiB, and a ConfigMap holds %d KiB; the largest is %s (%d KiB). "+
		"Put large files into the image or a volume, and read them by an absolute path with --allow-fs",
		(total+1023)>>10, corev1.MaxSecretSize>>10, largest.Source, len(largest.Content)>>10)
}

var notInKeys = regexp.MustCompile(`[^-.\w]+|^\.+`)

// key returns the file's key in a ConfigMap: its name if that can be one, else
// something like it, which a hash keeps distinct.
func (f File) key() string {
	folder, name, _ := strings.Cut(f.Path, "/")
	key := notInKeys.ReplaceAllString(name, "_")
	if key == name && len(key) <= 200 && folder != "kite-vars" {
		return key
	}
	sum := sha256.Sum256([]byte(f.Path))
	return hex.EncodeToString(sum[:4]) + "-" + key[max(0, len(key)-200):]
}

// checksum changes with any file.
func (b *Bundle) checksum() string {
	digest := sha256.New()
	for _, file := range b.Files {
		_, _ = fmt.Fprintf(digest, "%q %q\n", file.Path, file.Content)
	}
	return hex.EncodeToString(digest.Sum(nil))
}
