package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryGuaranteeNamesATestThatExists(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var sources strings.Builder
	for _, pattern := range []string{"analysis/reading", "base/*", "engine/periodic", "engine/receiver", "engine/control", "engine/control/*", "kube", "karta/report", "../kartamod", "../cli"} {
		files, _ := filepath.Glob("../internal/" + pattern + "/*_test.go")
		for _, file := range files {
			sources.WriteString(read(file))
		}
	}
	testName, rows := regexp.MustCompile(`\bTest[A-Z]\w*`), 0
	for line := range strings.Lines(read("guarantees.md")) {
		names := testName.FindAllString(line, -1)
		if strings.HasPrefix(line, "| ") && !strings.HasPrefix(line, "| Guarantee |") {
			if rows++; len(names) == 0 {
				t.Errorf("no test is named in: %s", line)
			}
		}
		for _, name := range names {
			if !strings.Contains(sources.String(), "\nfunc "+name+"(t *testing.T)") {
				t.Errorf("there is no %s", name)
			}
		}
	}
	if rows == 0 {
		t.Error("found no guarantees")
	}
}
