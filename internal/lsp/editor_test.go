package lsp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// An editor drives the real kite lsp. It shares no code with the server: it frames its own messages and counts its own columns.
type editor struct {
	t   testing.TB
	dir string
	cmd *exec.Cmd
	in  io.WriteCloser
	log string

	messages chan gjson.Result
	// notices holds the server's own messages, until a test takes them.
	notices []gjson.Result
	count   int
	texts   map[string]string
}

type object = map[string]any

// launch starts a server in a new folder, whose name needs escapes in a URI.
func launch(t testing.TB, env []string, args ...string) *editor {
	e := &editor{t: t, dir: filepath.Join(t.TempDir(), "my café"), messages: make(chan gjson.Result, 1000), texts: map[string]string{}}
	e.log = filepath.Join(t.TempDir(), "log")
	log, err := os.Create(e.log)
	e.must(err)
	e.must(os.Mkdir(e.dir, 0o755))
	e.cmd = exec.Command(testenv.Binary(t), append([]string{"lsp"}, args...)...)
	e.cmd.Dir, e.cmd.Stderr = e.dir, log
	e.cmd.Env = append([]string{"HOME=" + e.dir, "GORACE=atexit_sleep_ms=0"}, env...)
	e.in, err = e.cmd.StdinPipe()
	e.must(err)
	out, err := e.cmd.StdoutPipe()
	e.must(err)
	e.must(e.cmd.Start())
	e.must(log.Close())
	go e.read(bufio.NewReader(out))
	t.Cleanup(func() {
		_ = e.cmd.Process.Kill()
		_ = e.cmd.Wait()
		if log := e.stderr(); strings.Contains(log, "panic") || strings.Contains(log, "DATA RACE") {
			t.Errorf("the server's log:\n%s", log)
		}
	})
	return e
}

// start is launch and the handshake.
func start(t testing.TB, args ...string) *editor { return launch(t, nil, args...).initialize() }

func (e *editor) initialize() *editor {
	e.result("initialize", json.RawMessage(`{"capabilities": {"textDocument": {"hover": {"contentFormat": ["markdown"]}}}}`))
	e.notify("initialized", object{})
	return e
}

func (e *editor) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *editor) stderr() string {
	log, _ := os.ReadFile(e.log)
	return string(log)
}

// read stops at anything that is not a message, such as a script's print.
func (e *editor) read(out *bufio.Reader) {
	defer close(e.messages)
	for {
		header, err := textproto.NewReader(out).ReadMIMEHeader()
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, length)
		if _, short := io.ReadFull(out, body); err != nil || short != nil || !json.Valid(body) {
			return
		}
		e.messages <- gjson.ParseBytes(body)
	}
}

const patience = 3 * time.Minute

func (e *editor) next() (message gjson.Result, open bool) {
	e.t.Helper()
	select {
	case message, open = <-e.messages:
	case <-time.After(patience):
		e.t.Fatalf("the server is silent; its log:\n%s", e.stderr())
	}
	return message, open
}

// await returns the first message that passes a test, and keeps the others.
func (e *editor) await(wanted func(gjson.Result) bool) gjson.Result {
	e.t.Helper()
	for i := 0; ; i++ {
		if i == len(e.notices) {
			message, open := e.next()
			if !open {
				e.t.Fatalf("the server has ended; its log:\n%s", e.stderr())
			}
			e.notices = append(e.notices, message)
		}
		if message := e.notices[i]; wanted(message) {
			e.notices = append(e.notices[:i], e.notices[i+1:]...)
			return message
		}
	}
}

func (e *editor) exitCode() int {
	for open := true; open; {
		_, open = e.next()
	}
	_ = e.cmd.Wait()
	return e.cmd.ProcessState.ExitCode()
}

func (e *editor) sendRaw(body string) {
	_, err := fmt.Fprintf(e.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	e.must(err)
}

func (e *editor) send(message object) {
	message["jsonrpc"] = "2.0"
	body, err := json.Marshal(message)
	e.must(err)
	e.sendRaw(string(body))
}

func (e *editor) notify(method string, params any) {
	e.send(object{"method": method, "params": params})
}

func (e *editor) request(method string, params any) (id int) {
	e.count++
	e.send(object{"id": e.count, "method": method, "params": params})
	return e.count
}

func (e *editor) response(id int) gjson.Result {
	e.t.Helper()
	return e.await(func(m gjson.Result) bool { return !m.Get("method").Exists() && m.Get("id").Int() == int64(id) })
}

func (e *editor) result(method string, params any) gjson.Result {
	e.t.Helper()
	response := e.response(e.request(method, params))
	if !response.Get("result").Exists() {
		e.t.Fatalf("%s: %s\n%s", method, response, e.stderr())
	}
	return response.Get("result")
}

func (e *editor) uri(name string) string {
	if strings.Contains(name, ":") {
		return name
	}
	return (&url.URL{Scheme: "file", Path: filepath.Join(e.dir, name)}).String()
}

// save writes a file that the editor does not open.
func (e *editor) save(name, text string) {
	path := filepath.Join(e.dir, name)
	e.must(os.MkdirAll(filepath.Dir(path), 0o755))
	e.must(os.WriteFile(path, []byte(text), 0o644))
}

// cursor marks a place in the text that a test types.
const cursor = "‸"

// write opens or changes a document, and returns the parameters of a request at its cursor.
func (e *editor) write(name, marked string) object {
	before, after, _ := strings.Cut(marked, cursor)
	e.count++
	document := object{"uri": e.uri(name), "version": e.count}
	if _, isOpen := e.texts[name]; isOpen {
		e.notify("textDocument/didChange", object{"textDocument": document, "contentChanges": []object{{"text": before + after}}})
	} else {
		document["text"], document["languageId"] = before+after, "starlark"
		e.notify("textDocument/didOpen", object{"textDocument": document})
	}
	e.texts[name] = before + after
	column := len(utf16.Encode([]rune(before[strings.LastIndex(before, "\n")+1:])))
	return object{"textDocument": object{"uri": e.uri(name)}, "position": object{"line": strings.Count(before, "\n"), "character": column}}
}

func (e *editor) close(name string) {
	delete(e.texts, name)
	e.notify("textDocument/didClose", object{"textDocument": object{"uri": e.uri(name)}})
}

// ask types a text into main.star, and makes a request at its cursor.
func (e *editor) ask(method, marked string) gjson.Result {
	e.t.Helper()
	return e.result("textDocument/"+method, e.write("main.star", marked))
}

// check types a text, and returns the diagnostics of that version.
func (e *editor) check(name, text string) string {
	e.t.Helper()
	e.write(name, text)
	version := int64(e.count)
	return e.render(name, e.await(func(m gjson.Result) bool { return m.Get("params.version").Int() == version }))
}

// awaitDiagnostics waits until a file has diagnostics with a text in them, or none for "".
func (e *editor) awaitDiagnostics(name, want string) {
	e.t.Helper()
	e.await(func(m gjson.Result) bool {
		if m.Get("params.uri").Str != e.uri(name) {
			return false
		}
		got := e.render(name, m)
		return got == want || want != "" && strings.Contains(got, want)
	})
	e.notices = nil
}

// render gives a line for each diagnostic: its line, its severity, the text that it marks and its message.
func (e *editor) render(name string, published gjson.Result) string {
	var lines []string
	for _, d := range published.Get("params.diagnostics").Array() {
		severity := []string{"", "error", "warning", "note"}[d.Get("severity").Int()]
		lines = append(lines, fmt.Sprintf("%d %s «%s» %s", d.Get("range.start.line").Int()+1, severity, e.textIn(name, d.Get("range")), d.Get("message").Str))
	}
	return strings.Join(lines, "\n")
}

// textIn returns what a range covers, if that is on one line.
func (e *editor) textIn(name string, r gjson.Result) string {
	text, isOpen := e.texts[name]
	if !isOpen {
		saved, _ := os.ReadFile(filepath.Join(e.dir, name))
		text = string(saved)
	}
	lines, number := strings.Split(text, "\n"), int(r.Get("start.line").Int())
	if number >= len(lines) || r.Get("end.line").Int() != int64(number) {
		return r.Raw
	}
	line := utf16.Encode([]rune(lines[number]))
	if r.Get("end.character").Int() > int64(len(line)) {
		return r.Raw
	}
	return string(utf16.Decode(line[r.Get("start.character").Int():r.Get("end.character").Int()]))
}

// handler returns a controller of Pods with the given lines in its handler.
func handler(lines ...string) string {
	return "def reconcile(pod):\n    " + strings.Join(lines, "\n    ") + "\n\nk8s.control(\"pods\", reconcile = reconcile)\n"
}

func expectText(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("got  %.2000s\nwant %s", got, want)
	}
}
