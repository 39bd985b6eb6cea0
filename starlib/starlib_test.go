package starlib_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/testing/scripttest"
	"kite/runtime"
	"kite/starlib"
)

// config gives scripts the library, and the given strings as globals.
func config(options runtime.Options, globals map[string]string) scripttest.Config {
	values := starlark.StringDict{}
	for name, value := range globals {
		values[name] = starlark.String(value)
	}
	return scripttest.Config{Options: options, Modules: func(*testing.T) []*runtime.Module {
		return append(starlib.Modules(), &runtime.Module{Values: values})
	}}
}

// newServer echoes requests, and counts those that are not a GET.
func newServer(t *testing.T) (url string, writes *atomic.Int32) {
	writes = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			writes.Add(1)
		}
		body, _ := io.ReadAll(r.Body)
		n, _ := strconv.Atoi(r.URL.RawQuery)
		switch r.URL.Path {
		case "/status":
			w.WriteHeader(n)
		case "/size":
			_, _ = w.Write(make([]byte, n))
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusFound)
		case "/cut":
			panic(http.ErrAbortHandler)
		case "/slow-body":
			w.(http.Flusher).Flush()
			fallthrough
		case "/slow":
			<-r.Context().Done()
		default:
			w.Header()["X-Twice"] = []string{"a", "b"}
			_, _ = fmt.Fprintf(w, `{"method":%q,"body":%q,"type":%q,"token":%q}`, r.Method, body, r.Header.Get("Content-Type"), r.Header.Get("X-Token"))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, writes
}

// A callKey tells builtins apart across runs, some of which declare their own.
func callKey(b *runtime.Builtin, class string) string {
	return class + "." + b.Name + b.Signature() + ": " + b.Doc
}

func eachBuiltin(visit func(b *runtime.Builtin, class string)) {
	for _, module := range starlib.Modules() {
		for _, b := range module.Builtins {
			visit(b, "")
		}
		for _, class := range module.Classes {
			for _, b := range class.Methods {
				visit(b, class.Name)
			}
		}
	}
}

// TestScripts also fails if the scripts leave a builtin uncalled.
func TestScripts(t *testing.T) {
	t.Parallel()
	url, _ := newServer(t)
	var called sync.Map
	scripttest.Run(t, "testdata/*.star", config(runtime.Options{
		Permissions: runtime.AllPermissions,
		Intercept: func(c *runtime.Call) (starlark.Value, error) {
			class := ""
			if c.Receiver != nil {
				class = c.Receiver.Type()
			}
			called.Store(callKey(c.Builtin, class), true)
			return c.Builtin.Run(c)
		},
	}, map[string]string{"server": url}))
	t.Cleanup(func() {
		if slices.ContainsFunc(os.Args, func(arg string) bool { return strings.Contains(arg, "TestScripts/") }) {
			return
		}
		eachBuiltin(func(b *runtime.Builtin, class string) {
			if _, ok := called.Load(callKey(b, class)); !ok {
				t.Errorf("no script calls %s", callKey(b, class))
			}
		})
	})
}

func TestDryRunSendsOnlyGet(t *testing.T) {
	t.Parallel()
	url, writes := newServer(t)
	const script = `
assert.eq(http.get(server).json()["method"], "GET")
for target in [lambda m: getattr(http, m)(server + "/hook/s3cret"), lambda m: getattr(http.url(server), m)()]:
    for method in ["post", "put", "patch", "delete"]:
        assert.eq(target(method).status_code, 200)
assert.true("s3cret" not in assert.logged())`
	for _, c := range []struct {
		dryRun bool
		want   int32
	}{{true, 0}, {false, 8}} {
		scripttest.RunText(t, "x.star", script, config(runtime.Options{Permissions: runtime.Net, DryRun: c.dryRun}, map[string]string{"server": url}))
		if got := writes.Load(); got != c.want {
			t.Errorf("dry run %v: the server got %d writes, want %d", c.dryRun, got, c.want)
		}
	}
}

func TestFilesStayInTheScriptsFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(
		os.MkdirAll(at("own/..data"), 0o700),
		os.WriteFile(at("outside.txt"), []byte("1"), 0o600),
		os.WriteFile(at("own/..data/mounted"), []byte("2"), 0o600),
		os.WriteFile(at("own/windows.json"), []byte("\ufeff[1]\r\n"), 0o600),
		os.WriteFile(at("own/latin1"), []byte("caf\xe9"), 0o600),
		os.WriteFile(at("own/huge"), make([]byte, 16<<20+1), 0o600),
		os.Symlink("..data/mounted", at("own/mounted")),
		os.Symlink("../outside.txt", at("own/relative")),
		os.Symlink(at("outside.txt"), at("own/absolute")),
		os.Symlink("..", at("own/up")),
	); err != nil {
		t.Fatal(err)
	}
	const script = `
readers = [
    read_text, read_bytes, exists, fs.is_file, fs.is_dir, glob,
    lambda p: path(p).read_text(), lambda p: json.file(p).decode(), lambda p: yaml.file(p).decode(),
    lambda p: hash.file(p).md5(), lambda p: base64.file(p).encode(), lambda p: template.file(p).render(),
]
escapes = ["../outside.txt", dir + "/outside.txt", "relative", "absolute", "up/outside.txt", "..data/../../outside.txt"]
`
	for permissions, rest := range map[runtime.Permission]string{
		runtime.AllPermissions: `[read(name) for read in readers for name in escapes]`,
		runtime.DefaultPermissions: `
for name in escapes:
    for read in readers:
        assert.fails(lambda: read(name), "permission denied: .*outside the script's folder needs --allow-fs")
assert.fails(lambda: path("up").listdir(), "permission denied")
assert.fails(lambda: glob("../*"), "permission denied")
assert.eq(fs.try_read_text("../absent").reason, "PermissionDenied")
assert.eq([read_text(p) for p in ["mounted", dir + "/own/mounted", "../own/mounted"]], ["2"] * 3)
assert.eq(json.file("windows.json").decode(), [1])
assert.eq(read_bytes("windows.json"), b"\xef\xbb\xbf[1]\r\n")
assert.fails(lambda: read_text("latin1"), "latin1:1: not UTF-8")
assert.fails(lambda: read_bytes("huge"), "huge: larger than the limit of 16 MiB")`,
	} {
		scripttest.RunText(t, at("own/x.star"), script+rest, config(runtime.Options{Permissions: permissions}, map[string]string{"dir": dir}))
	}
}

// run runs a script whose global handle(fn) calls fn as a handler with a short deadline.
func run(ctx context.Context, t *testing.T, script string, more ...*runtime.Builtin) (printed string, err error) {
	handle := &runtime.Builtin{Name: "handle", Params: []runtime.Param{runtime.Func("fn()", 0).Arg("fn")}, Run: func(c *runtime.Call) (starlark.Value, error) {
		err := c.AddWorkers(1)
		callback := c.Callback(c.Callable("fn"), 100*time.Millisecond)
		return nil, errors.Join(err, c.Block(func() error { return callback.Call(c.Context(), nil, nil) }))
	}}
	program, err := runtime.Compile("x.star", script, append(starlib.Modules(), &runtime.Module{Builtins: append(more, handle)}))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = runtime.NewHost(program, runtime.Options{Permissions: runtime.AllPermissions, Stdout: &out}).Run(ctx)
	return out.String(), err
}

func TestWaitingCallsObeyDeadlinesAndShutdown(t *testing.T) {
	t.Parallel()
	url, _ := newServer(t)
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	silentWriter, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silentWriter.Close() }()
	for _, call := range []string{
		`time.try_sleep("1h")`,
		`http.try_get("` + url + `/slow", timeout="1h")`,
		`http.try_get("` + url + `/slow-body", timeout="1h")`,
		`fs.try_read_text("` + pipe + `")`,
		`retry.do(lambda: False, delay="1h")`,
		`retry.do(lambda: time.sleep("1h"))`,
		`template.try_render("{{range 1000000000000}}{{end}}")`,
		`template.try_render('{{define "a"}}{{range 1000000000000}}{{end}}{{end}}{{include "a" .}}')`,
	} {
		if _, err := run(t.Context(), t, "handle(lambda: "+call+")"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s in a handler: got %v", call, err)
		}
		stopped := errors.New("stopped")
		ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, stopped)
		if _, err := run(ctx, t, call); !errors.Is(err, stopped) {
			t.Errorf("%s at shutdown: got %v", call, err)
		}
		cancel()
	}
}

func TestEndOfAScript(t *testing.T) {
	t.Parallel()
	const prelude = `
defer(lambda: print("first"))
on_signal("SIGTERM", lambda name: print(name))
on_signal("interrupt", lambda: print("interrupted"))
defer(lambda: print("second"))
`
	for _, c := range []struct{ script, printed, err string }{
		{`print("body")`, "body second first", "<nil>"},
		{`exit(3); print("body")`, "second first", "exit(3)"},
		{`retry.do(exit); print("body")`, "second first", "exit(0)"},
		{`handle(lambda: exit(5)); print("body")`, "second first", "exit(5)"},
		{`fail("broken")`, "second first", "broken"},
		{`defer(lambda: fail("late"))`, "second first", "late"},
		{`defer(lambda: defer(lambda: print("last")))`, "second first last", "<nil>"},
		{`handle(lambda: defer(print))`, "second first", "a handler cannot call it"},
		{`handle(lambda: on_signal("SIGINT", print))`, "second first", "a handler cannot call it"},
		{`signal(15); time.sleep("1h")`, "SIGTERM second first", "stopped by signal: terminated"},
		{`signal(2); time.sleep("1h")`, "interrupted second first", "stopped by signal: interrupt"},
		{`defer(lambda: print(time.sleep("1ms"))); signal(2); time.sleep("1h")`, "interrupted None second first", "stopped by signal"},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		printed, err := run(ctx, t, prelude+c.script, &runtime.Builtin{
			Name: "signal", Params: []runtime.Param{runtime.Int.Arg("n")},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				cancel(runtime.Signal{Signal: syscall.Signal(c.Int("n"))})
				return nil, nil
			},
		})
		cancel(nil)
		if got := strings.Join(strings.Fields(printed), " "); got != c.printed || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s: got %q, %v; want %q, %s", c.script, got, err, c.printed, c.err)
		}
	}
}
