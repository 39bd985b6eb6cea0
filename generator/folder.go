package generator

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
)

// A Folder maps paths, with slashes, to the content of generated files.
type Folder map[string]string

// signature is at the start of every file of a folder, and tells it from the user's own.
// It has the file's name, so that a copy under another one is the user's.
func signature(name string) string {
	return "kite kube wrote " + name + ", and replaces it when it runs again."
}

func (f Folder) addYAML(name, text string) { f[name] = "# " + signature(name) + "\n" + text }

// nameFor returns a path for an object that no file has yet.
func (f Folder) nameFor(dir, object string) string {
	stem := dir + strings.ToLower(gjson.Get(object, "kind").Str)
	if gjson.Get(object, "kind").Str == crdKind {
		stem = dir + "crd-" + gjson.Get(object, "metadata.name").Str
	}
	name := stem + ".yaml"
	for n := 2; f[name] != ""; n++ {
		name = fmt.Sprintf("%s-%d.yaml", stem, n)
	}
	return name
}

const crdKind = "CustomResourceDefinition"

// StreamFolder returns what [Manifests.YAML] does, as the file install.yaml.
func (m *Manifests) StreamFolder() (_ Folder, notes []string, _ error) {
	stream, notes, err := m.YAML()
	folder := Folder{}
	folder.addYAML("install.yaml", stream)
	return folder, notes, err
}

// Kustomization returns a base for Kustomize with a file for each object, and advice on applying it.
// It sets no namespace, since that would also move the Roles that belong in others.
func (m *Manifests) Kustomization() (_ Folder, notes []string, _ error) {
	objects, err := m.objects()
	if err != nil {
		return nil, nil, err
	}
	folder, index := Folder{}, "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
	for _, object := range objects {
		document, err := input.YAML(object)
		if err != nil {
			return nil, nil, err
		}
		name := folder.nameFor("", object)
		folder.addYAML(name, document)
		index += "- " + name + "\n"
	}
	folder.addYAML("kustomization.yaml", index)
	return folder, sizeNotes(objects), nil
}

// Write puts the files into dir, and removes those of an earlier run that are no longer
// among them. It changes nothing if one would replace a file that kite did not write.
func (f Folder) Write(dir string) error {
	earlier, err := generatedIn(dir)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(f))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil && !slices.Contains(earlier, name) {
			return fmt.Errorf("%s exists, and kite did not write it; move it, or choose another folder", filepath.Join(dir, name))
		}
	}
	for _, name := range names {
		if err := writeGenerated(filepath.Join(dir, name), f[name]); err != nil {
			return err
		}
	}
	for _, name := range earlier {
		if f[name] == "" {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}

// privateKey finds the key of a TLS Secret, but not a template for one, and a PEM key among the script's files.
var privateKey = regexp.MustCompile(`(?m)^  tls\.key: [A-Za-z0-9+/]|PRIVATE KEY-----`)

// writeGenerated lets only its owner read a file that holds a private key.
func writeGenerated(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if !privateKey.MatchString(content) {
		return os.WriteFile(path, []byte(content), 0o644)
	}
	// An earlier file would keep its mode, so a new one, which starts as 0600, takes its place.
	file, err := os.CreateTemp(filepath.Dir(path), ".kite-*")
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// generatedIn lists the files with the signature, in the places where a folder has any.
func generatedIn(dir string) (names []string, _ error) {
	for _, prefix := range []string{"", "templates/"} {
		entries, err := os.ReadDir(filepath.Join(dir, prefix))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.Type().IsRegular() {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, prefix, entry.Name()))
			if err != nil {
				return nil, err
			}
			if name := prefix + entry.Name(); strings.Contains(string(content), signature(name)) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
