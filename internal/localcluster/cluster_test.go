package localcluster

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// TestMain lets tests run this binary as the owner of a cluster.
func TestMain(m *testing.M) {
	var err error
	switch role := os.Args[1:]; {
	case len(role) == 2 && role[0] == "serve":
		err = Shared{role[1]}.Serve(context.Background(), os.Stdin, Options{NoControllerManager: true})
	case len(role) == 1 && role[0] == "own":
		var cluster *Cluster
		if cluster, err = Start(context.Background(), Options{NoControllerManager: true}); err == nil {
			fmt.Println(cluster.Dir, cluster.group.leader.Process.Pid)
			_, err = io.Copy(io.Discard, os.Stdin)
		}
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !condition(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

// liveMembers counts the processes of a group, but not dead ones that await their parent.
func liveMembers(t *testing.T, group int) int {
	t.Helper()
	table, err := exec.Command("ps", "-A", "-o", "pgid=", "-o", "stat=").Output()
	must(t, err)
	return len(regexp.MustCompile(`(?m)^\s*`+strconv.Itoa(group)+`\s+[^Z\s]`).FindAll(table, -1))
}

func kubectl(t *testing.T, access Access, stdin string, args ...string) (string, error) {
	cmd := exec.Command(access.Kubectl, append([]string{"--kubeconfig", access.Kubeconfig, "--cache-dir", t.TempDir()}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %v: %w: %s", args, err, output)
	}
	return strings.TrimSpace(string(output)), err
}

func TestCluster(t *testing.T) {
	t.Parallel()
	// The simulator fails on its first start.
	simulator := []string{"/bin/sh", "-c", `test -e failed || { touch failed; exit 1; }; echo "$@" > simulating; exec sleep 1000`, "simulator"}
	cluster, err := Start(t.Context(), Options{Audit: true, Simulator: simulator})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	run := func(t *testing.T, args ...string) string {
		t.Helper()
		output, err := kubectl(t, cluster.Access, "", args...)
		must(t, err)
		return output
	}

	t.Run("takes Pods at once and runs controllers", func(t *testing.T) {
		run(t, "run", "first", "--image=example")
		run(t, "create", "deployment", "web", "--image=example")
		eventually(t, "the Deployment has a Pod", func() bool { return run(t, "get", "pods", "-l", "app=web", "-o", "name") != "" })
	})
	t.Run("knows its version", func(t *testing.T) {
		if version := run(t, "version"); strings.Contains(version, "v0.0.0") {
			t.Error(version)
		}
	})
	t.Run("holds tokens to RBAC and guards owner references", func(t *testing.T) {
		config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
		must(t, err)
		user := config.AuthInfos[adminUser]
		user.Token, user.ClientCertificateData, user.ClientKeyData = run(t, "create", "token", "default"), nil, nil
		limited := cluster.Access
		limited.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
		must(t, clientcmd.WriteToFile(*config, limited.Kubeconfig))
		_, err = kubectl(t, limited, "", "get", "secrets")
		wantError(t, err, `"system:serviceaccount:default:default" cannot list`)

		run(t, "create", "role", "writer", "--verb=create", "--resource=configmaps")
		run(t, "create", "rolebinding", "writer", "--role=writer", "--serviceaccount=default:default")
		const owned = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owned", "ownerReferences": [
			{"apiVersion": "v1", "kind": "Pod", "name": "first", "uid": "1", "blockOwnerDeletion": true}]}}`
		eventually(t, "the owner reference is what is refused", func() bool {
			_, err := kubectl(t, limited, owned, "create", "--validate=false", "-f", "-")
			return err != nil && strings.Contains(err.Error(), "cannot set")
		})
	})
	t.Run("audits only its clients", func(t *testing.T) {
		log, err := os.ReadFile(cluster.AuditLog)
		must(t, err)
		for user, want := range map[string]bool{adminUser: true, controllerManagerUser: false, "system:apiserver": false} {
			if got := strings.Contains(string(log), `"username":"`+user+`"`); got != want {
				t.Errorf("%s is in the audit log: %t", user, got)
			}
		}
	})
	t.Run("is closed to those without its keys", func(t *testing.T) {
		info, err := os.Stat(cluster.Dir)
		must(t, err)
		if info.Mode().Perm() != 0o700 {
			t.Errorf("the folder has mode %s", info.Mode())
		}
		etcd := regexp.MustCompile(`--etcd-servers=(\S+)`).FindStringSubmatch(strings.Join(cluster.apiServerCommand, " "))[1]
		must(t, getAs(t, cluster.Dir, "etcd", etcd+"/health"))
		wantError(t, getAs(t, cluster.Dir, "", cluster.Server+"/version"), "401")
		for _, keys := range []string{"", "apiserver"} {
			if getAs(t, cluster.Dir, keys, etcd+"/health") == nil {
				t.Errorf("etcd answered a client with keys %q", keys)
			}
		}
	})
	t.Run("keeps the simulator running", func(t *testing.T) {
		eventually(t, "the simulator has started again", func() bool {
			args, _ := os.ReadFile(filepath.Join(cluster.Dir, "simulating"))
			return string(args) == "--kubeconfig "+filepath.Join(cluster.Dir, "simulator.kubeconfig")+"\n"
		})
	})
	t.Run("keeps its data over a restart of the API server", func(t *testing.T) {
		must(t, cluster.StopAPIServer())
		if cluster.Check(t.Context()) == nil {
			t.Error("the stopped server answered")
		}
		must(t, cluster.StartAPIServer(t.Context()))
		run(t, "get", "deployment", "web")
	})
	t.Run("leaves nothing behind", func(t *testing.T) {
		group := cluster.group.leader.Process.Pid
		if n := liveMembers(t, group); n != 5 {
			t.Errorf("%d processes run, want the leader, the simulator and three more", n)
		}
		must(t, cluster.Stop())
		if n := liveMembers(t, group); n != 0 || exists(cluster.Dir) {
			t.Errorf("%d processes are left; the folder is left: %t", n, exists(cluster.Dir))
		}
	})
}

// getAs requests url with the certificate and key of that name in dir, or with none.
func getAs(t *testing.T, dir, keys, url string) error {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	for _, name := range []string{"ca.crt", "etcd.crt"} {
		authority, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		config.RootCAs.AppendCertsFromPEM(authority)
	}
	if keys != "" {
		pair, err := tls.LoadX509KeyPair(filepath.Join(dir, keys+".crt"), filepath.Join(dir, keys+".key"))
		must(t, err)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return probe(t.Context(), &http.Client{Transport: &http.Transport{TLSClientConfig: config}}, url)
}

func TestNothingOutlivesAKilledOwner(t *testing.T) {
	t.Parallel()
	temp := filepath.Join(t.TempDir(), "it's $a folder")
	must(t, os.Mkdir(temp, 0o700))
	owner := exec.Command(os.Args[0], "own")
	owner.Env, owner.Stderr = append(os.Environ(), "TMPDIR="+temp), os.Stderr
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := owner.StdinPipe()
	must(t, err)
	defer func() { _ = stdin.Close() }()
	stdout, err := owner.StdoutPipe()
	must(t, err)
	must(t, owner.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	cut := strings.LastIndex(line, " ")
	dir := line[:cut]
	group, err := strconv.Atoi(strings.TrimSpace(line[cut:]))
	must(t, err)
	if n := liveMembers(t, group); n != 3 || !exists(dir) {
		t.Fatalf("%d processes run; the folder exists: %t", n, exists(dir))
	}

	must(t, syscall.Kill(-owner.Process.Pid, syscall.SIGKILL))
	_ = owner.Wait()
	eventually(t, "the processes and the folder are gone", func() bool { return liveMembers(t, group) == 0 && !exists(dir) })
}

func TestFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	assets, temp := t.TempDir(), t.TempDir()
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kubectl"} {
		writeProgram(t, filepath.Join(assets, name), "exec /bin/sleep 1000")
	}
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	t.Setenv("TMPDIR", temp)

	writeProgram(t, filepath.Join(assets, "etcd"), "echo no space left; exit 3")
	_, err := Start(t.Context(), Options{})
	wantError(t, err, "etcd ended (exit status 3)", "no space left")

	writeProgram(t, filepath.Join(assets, "etcd"), `echo >> "$0.starts"; echo address already in use; exit 1`)
	_, err = Start(t.Context(), Options{})
	wantError(t, err, "address already in use")
	if starts, _ := os.ReadFile(filepath.Join(assets, "etcd.starts")); len(starts) != 3 {
		t.Errorf("a taken port led to %d attempts, want 3", len(starts))
	}

	writeProgram(t, filepath.Join(assets, "etcd"), "exec /bin/sleep 1000")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = Start(ctx, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled start gave %v", err)
	}

	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
