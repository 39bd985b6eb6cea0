package lsp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
	"go.starlark.net/syntax"

	"kite/internal/analysis/typecheck"
	"kite/runtime"
)

// A publisher checks each open document as a script, and tells the editor what it finds there and in the files that they load.
type publisher struct {
	*server
	wake chan struct{}

	mu sync.Mutex
	// wanted is the latest workspace, and abandon ends the check of an earlier one.
	wanted  workspace
	abandon context.CancelFunc

	// pastLimit holds the paths of the scripts that were too much for the analysis at their last check.
	pastLimit sync.Map

	// Only the goroutine of run uses these. shown is keyed by URI.
	reports       map[string]*typecheck.Report
	diskChanges   int
	shown         map[string]publishedDiagnostics
	toldOfCluster bool
}

func newPublisher(s *server) *publisher {
	return &publisher{server: s, wake: make(chan struct{}, 1), abandon: func() {}, reports: map[string]*typecheck.Report{}}
}

// ask makes the publisher drop what it is at, and turn to a workspace.
func (p *publisher) ask(w workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wanted = w
	p.abandon()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *publisher) run(ctx context.Context, conn *jsonrpc2.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
		}
		round, abandon := context.WithCancel(ctx)
		p.mu.Lock()
		w := p.wanted
		p.abandon = abandon
		p.mu.Unlock()

		if p.refresh(round, w); round.Err() == nil {
			p.publish(ctx, conn, p.collect(w))
			p.tellOfCluster(ctx, conn)
		}
		abandon()
	}
}

// refresh checks the scripts of which a file has changed.
func (p *publisher) refresh(ctx context.Context, w workspace) {
	// The CRDs of a script can come from any file.
	if w.diskChanges != p.diskChanges {
		clear(p.reports)
		p.diskChanges = w.diskChanges
	}
	maps.DeleteFunc(p.reports, func(path string, report *typecheck.Report) bool { return w.open[path] == nil || !isCurrent(report, w) })
	for _, path := range w.paths() {
		if p.reports[path] != nil {
			continue
		}
		report, err := p.check(ctx, w.read, path)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			report = failedReport(path, w.open[path].content, err)
		}
		p.reports[path] = report
		if slices.ContainsFunc(report.Findings, func(f typecheck.Finding) bool { return f.Code == typecheck.PastLimit }) {
			p.pastLimit.Store(path, true)
		} else if report.Program.Files[0].Syntax != nil {
			p.pastLimit.Delete(path)
		}
	}
}

func (s *server) check(ctx context.Context, read func(string) (string, error), path string) (_ *typecheck.Report, err error) {
	defer s.survive(&err)
	content, err := read(path)
	if err != nil {
		return nil, err
	}
	return s.Checker.Source(ctx, read, path, content)
}

// failedReport keeps a script that could not be checked from looking clean.
func failedReport(path, content string, err error) *typecheck.Report {
	finding := typecheck.Finding{Range: typecheck.Range{File: path}, Code: typecheck.Invalid, Message: "not checked: " + err.Error()}
	return &typecheck.Report{Findings: []typecheck.Finding{finding}, Program: &runtime.Program{Files: []*runtime.File{{Path: path, Text: content}}}}
}

func isCurrent(report *typecheck.Report, w workspace) bool {
	return len(report.Program.Missing) == 0 && !slices.ContainsFunc(report.Program.Files, func(file *runtime.File) bool {
		content, err := w.read(file.Path)
		return err != nil || content != file.Text
	})
}

var severities = map[typecheck.Severity]severity{
	typecheck.Error: severityError, typecheck.Warning: severityWarning, typecheck.Note: severityInformation,
}

// collect returns the diagnostics of all reports by URI, with an entry for every open document.
func (p *publisher) collect(w workspace) map[string]publishedDiagnostics {
	all := map[string]publishedDiagnostics{}
	for _, d := range w.open {
		all[d.uri] = publishedDiagnostics{URI: d.uri, Version: &d.version, Diagnostics: []diagnostic{}}
	}
	for _, path := range w.paths() {
		report, texts := p.reports[path], map[string]*text{}
		for _, file := range report.Program.Files {
			if d := w.open[file.Path]; d != nil {
				texts[file.Path] = d.text
			} else {
				texts[file.Path] = newText(file.Text)
			}
		}
		for _, f := range slices.Concat(report.Findings, errorsBehindLoads(report)) {
			if texts[f.File] == nil {
				f.Range = typecheck.Range{File: path}
			}
			found := diagnostic{texts[f.File].spanOfChecked(f.Range), severities[f.Severity], string(f.Code), "kite", f.Text()}
			uri := w.uriOf(f.File)
			if entry := all[uri]; !slices.Contains(entry.Diagnostics, found) {
				all[uri] = publishedDiagnostics{URI: uri, Version: entry.Version, Diagnostics: append(entry.Diagnostics, found)}
			}
		}
	}
	return all
}

// errorsBehindLoads marks each load of the script that leads to an error, since that file may not be on the screen.
func errorsBehindLoads(report *typecheck.Report) (findings []typecheck.Finding) {
	script := report.Program.Files[0]
	for _, load := range loadsOf(script) {
		loaded := script.Loads[load.ModuleName()]
		first := slices.IndexFunc(report.Findings, func(f typecheck.Finding) bool {
			return f.Severity == typecheck.Error && leadsTo(loaded, f.File, map[*runtime.File]bool{})
		})
		if first >= 0 {
			cause := report.Findings[first]
			findings = append(findings, typecheck.Finding{Range: rangeOf(load.Module), Code: cause.Code, Message: cause.String()})
		}
	}
	return findings
}

func leadsTo(file *runtime.File, path string, visited map[*runtime.File]bool) bool {
	if file == nil || visited[file] {
		return false
	}
	visited[file] = true
	return file.Path == path || slices.ContainsFunc(slices.Collect(maps.Values(file.Loads)), func(next *runtime.File) bool {
		return leadsTo(next, path, visited)
	})
}

func loadsOf(file *runtime.File) (loads []*syntax.LoadStmt) {
	if file.Syntax == nil {
		return nil
	}
	for _, statement := range file.Syntax.Stmts {
		if load, ok := statement.(*syntax.LoadStmt); ok {
			loads = append(loads, load)
		}
	}
	return loads
}

// publish sends what differs from the last time. A failure to send ends the session, so it needs no handling here.
func (p *publisher) publish(ctx context.Context, conn *jsonrpc2.Conn, all map[string]publishedDiagnostics) {
	const method = "textDocument/publishDiagnostics"
	for uri := range p.shown {
		if _, stays := all[uri]; !stays {
			_ = conn.Notify(ctx, method, publishedDiagnostics{URI: uri, Diagnostics: []diagnostic{}})
		}
	}
	for uri, entry := range all {
		// Version points into a document, so it differs for each new one.
		if before := p.shown[uri]; before.Version != entry.Version || !slices.Equal(before.Diagnostics, entry.Diagnostics) {
			_ = conn.Notify(ctx, method, entry)
		}
	}
	p.shown = all
}

func (p *publisher) tellOfCluster(ctx context.Context, conn *jsonrpc2.Conn) {
	if p.ClusterErr == nil || p.toldOfCluster {
		return
	}
	if err := p.ClusterErr(); err != nil {
		p.toldOfCluster = true
		message := fmt.Sprintf("kite checks without the cluster's schemas until it is restarted: %v", err)
		_ = conn.Notify(ctx, "window/showMessage", shownMessage{severityWarning, message})
	}
}
