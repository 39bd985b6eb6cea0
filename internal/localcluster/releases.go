package localcluster

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// These must agree with the files in pins.
const (
	etcdVersion             = "3.7.4"
	sourceKubernetesVersion = "1.37.2"
)

const condaKubernetesVersion = "1.34.3"

// pins holds a go.mod and go.sum for each release that is built from source.
// Its tool directives list the programs.
//
//go:embed pins
var pins embed.FS

// Packaged etcd builds lack watch progress notifications, without which the API server's watches time out.
var etcdFromSource = release{
	name: "etcd", version: etcdVersion, tool: "go", duration: "about a minute",
	remedy: "This needs Go 1.26 or later on PATH, or etcd in the folder KUBEBUILDER_ASSETS.",
	fetch: func(ctx context.Context, work string, progress io.Writer) error {
		return goBuild(ctx, work, progress, "etcd", filepath.Join("bin", "etcd"), "")
	},
}

var kubernetesFromSource = release{
	name: "kubernetes", version: sourceKubernetesVersion, tool: "go", duration: "about ten minutes on two cores",
	remedy: "This needs Go 1.26 or later on PATH. With micromamba on PATH, KITE_KUBERNETES=1.34 downloads Kubernetes instead.",
	fetch: func(ctx context.Context, work string, progress io.Writer) error {
		return goBuild(ctx, work, progress, "kubernetes", "bin/", versionStamp(sourceKubernetesVersion))
	},
}

var kubernetesFromConda = release{
	name: "kubernetes", version: condaKubernetesVersion, tool: "micromamba", duration: "under a minute",
	remedy: "This needs micromamba on PATH. KITE_KUBERNETES=1.37 builds Kubernetes with Go instead.",
	fetch:  condaInstall,
}

// versionStamp gives the linker flags without which Kubernetes calls itself v0.0.0.
func versionStamp(version string) string {
	parts := strings.Split(version, ".")
	var flags []string
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags = append(flags, fmt.Sprintf("-X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
			pkg, version, parts[0], parts[1]))
	}
	return strings.Join(flags, " ")
}

func goBuild(ctx context.Context, work string, progress io.Writer, module, output, ldflags string) error {
	for _, extension := range []string{".mod", ".sum"} {
		content, err := pins.ReadFile("pins/" + module + extension)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(work, "go"+extension), content, 0o644); err != nil {
			return err
		}
	}
	build := exec.CommandContext(ctx, "go", "build", "-mod=readonly", "-buildvcs=false", "-ldflags=-s -w "+ldflags, "-o", output, "tool")
	// The programs run here, whatever the caller's environment is set to build for.
	build.Env = append(os.Environ(), "GOWORK=off", "GOOS=", "GOARCH=", "GOTMPDIR="+work)
	return runTool(build, work, progress)
}

func condaInstall(ctx context.Context, work string, progress io.Writer) error {
	root, prefix := filepath.Join(work, "root"), filepath.Join(work, "env")
	install := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--always-copy",
		"--root-prefix", root, "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+condaKubernetesVersion, "kubernetes-client="+condaKubernetesVersion)
	if err := runTool(install, work, progress); err != nil {
		return err
	}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kubectl"} {
		if err := os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(work, "bin", name)); err != nil {
			return err
		}
	}
	// Unlike deleting the folder, this also takes it off the user's list of environments.
	remove := exec.CommandContext(ctx, "micromamba", "env", "remove", "--yes", "--quiet", "--root-prefix", root, "--prefix", prefix)
	return runTool(remove, work, progress)
}

// runTool runs a slow command in work, with a sign of life now and then. Its output is shown only if it fails.
func runTool(cmd *exec.Cmd, work string, progress io.Writer) error {
	var output bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = work, &output, &output
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	began, ticker := time.Now(), time.NewTicker(20*time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			report(progress, "  still working after %s", time.Since(began).Round(time.Second))
		case err := <-done:
			if err != nil {
				return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, lastLines(output.String()))
			}
			return nil
		}
	}
}

// lastLines gives the end of a program's output, where the cause of a failure usually is.
func lastLines(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}
