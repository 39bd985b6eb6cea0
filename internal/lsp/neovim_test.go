//go:build editor

package lsp_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// TestNeovim uses the set-up of the manual as it stands there.
func TestNeovim(t *testing.T) {
	neovim := os.Getenv("NEOVIM")
	if neovim == "" {
		t.Fatal("NEOVIM is not set; run make test-editor")
	}
	page, err := os.ReadFile("../../docs/editors.md")
	if err != nil {
		t.Fatal(err)
	}
	_, setUp, _ := strings.Cut(string(page), "```lua\n")
	setUp, _, _ = strings.Cut(setUp, "```")
	dir := t.TempDir()
	config, script := filepath.Join(dir, "init.lua"), filepath.Join(dir, "controller.star")
	if err := errors.Join(
		os.WriteFile(config, []byte(setUp), 0o644),
		os.WriteFile(script, []byte(handler(`print("größe 😀", pod.status.phaes)`)), 0o644),
		os.Symlink(testenv.Binary(t), filepath.Join(dir, "kite")),
	); err != nil {
		t.Fatal(err)
	}

	cmd := exec.CommandContext(t.Context(), neovim, "--headless", "-n", "-i", "NONE", "-u", config, script, "-S", "testdata/neovim.lua")
	cmd.Env = []string{"HOME=" + dir, "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"diagnostic on phaes: PodStatus has no field phaes (did you mean phase?)\n",
		" phase conditions ",
		`line: print("😀", pod.status.podIP)` + "\n",
		"no diagnostics\n",
	} {
		expectText(t, string(output), want)
	}
}
