package generator

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kite/internal/kube/rawjson"
)

const dockerfileHeader = "# Written by kite kube. Build it with this file's folder as the context.\n"

// notInCopy are characters that COPY interprets, and that builders escape differently.
const notInCopy = `[*?$'"\`

// WriteDockerfile writes the recipe of an image that holds the bundle and runs it.
// It replaces no file but one that it wrote.
func WriteDockerfile(path string, a *Analysis, flags []string) error {
	old, err := os.ReadFile(path)
	if err == nil && !strings.HasPrefix(string(old), dockerfileHeader) {
		return fmt.Errorf("%s exists, and kite did not write it; choose another name", path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	context, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	text := dockerfileHeader + "# KITE_IMAGE is any image whose entrypoint is kite.\nARG KITE_IMAGE=kite\nFROM ${KITE_IMAGE}\n"
	for _, file := range a.Bundle.Files {
		source, _ := filepath.Rel(context, file.Source)
		if _, err := os.Stat(file.Source); err != nil || !filepath.IsLocal(source) {
			return fmt.Errorf("%s cannot copy %s, which is not in its folder or below", path, file.Source)
		}
		if strings.ContainsAny(source+file.Path, notInCopy) {
			return fmt.Errorf("%s cannot copy %s; give it a name without any of %s", path, source, notInCopy)
		}
		text += "COPY " + rawjson.Encode([]string{source, MountPath + "/" + file.Path}) + "\n"
	}
	return os.WriteFile(path, []byte(text+"CMD "+rawjson.Encode(runArgs(a, flags))+"\n"), 0o644)
}
