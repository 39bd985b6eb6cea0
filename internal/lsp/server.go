// Package lsp serves an editor over the Language Server Protocol.
//
// Notifications change the open documents, in order (workspace.go). One goroutine checks them
// and publishes what it finds (diagnostics.go). Each request runs on a goroutine of its own: it makes
// the text parse, has it checked, and reads the answer from the report (query.go).
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"kite/internal/analysis/typecheck"
	"kite/internal/manual"
	"kite/runtime"
)

// Options say what a server checks scripts against.
type Options struct {
	Checker *typecheck.Checker
	// ClusterErr, if set, tells why the checker lacks the schemas of a cluster that was asked for.
	ClusterErr func() error
	Version    string
	// Log gets what the editor cannot be told.
	Log io.Writer
}

// A phase is a part of a session.
type phase int

const (
	starting phase = iota
	serving
	shutDown
)

type server struct {
	Options
	log *log.Logger
	// modules serve for compiling and for looking names up, and never run.
	modules     []*runtime.Module
	index       manual.Index
	diagnostics *publisher
	exit        chan error

	// Only the goroutine that reads messages changes these. client is set before any request starts.
	phase     phase
	client    initializeParams
	workspace workspace

	// pending holds the function that cancels a request, by its id.
	pending  sync.Map
	requests sync.WaitGroup
}

// Serve answers one editor until it says exit, or in ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	modules, release := options.Checker.Modules()
	defer release()
	s := &server{Options: options, log: log.New(options.Log, "", 0), modules: modules, index: manual.NewIndex(modules), exit: make(chan error, 1)}
	s.diagnostics = newPublisher(s)

	var publishing sync.WaitGroup
	defer publishing.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	messages := newStream(in, out)
	conn := jsonrpc2.NewConn(ctx, messages, s, jsonrpc2.SetLogger(s.log))
	publishing.Go(func() { s.diagnostics.run(ctx, conn) })

	<-conn.DisconnectNotify()
	select {
	case err := <-messages.broken:
		return err
	case err := <-s.exit:
		return err
	default:
		return nil
	}
}

// An answerer answers a request about a place in a document. nil means that there is nothing to say.
type answerer func(*query) any

var answerers = map[string]answerer{
	"textDocument/completion":    func(q *query) any { return q.complete() },
	"textDocument/definition":    func(q *query) any { return q.definitions() },
	"textDocument/hover":         func(q *query) any { return q.hover() },
	"textDocument/signatureHelp": func(q *query) any { return q.signatureHelp() },
}

// Handle implements [jsonrpc2.Handler].
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	answer := answerers[req.Method]
	switch {
	case req.Notif:
		if err := s.notified(ctx, conn, req); err != nil {
			s.log.Printf("%s: %v", req.Method, err)
		}
	case answer != nil && s.phase == serving:
		s.start(ctx, conn, req, answer)
	default:
		jsonrpc2.HandlerWithError(s.lifeCycle).Handle(ctx, conn, req)
	}
}

func (s *server) lifeCycle(_ context.Context, _ *jsonrpc2.Conn, req *jsonrpc2.Request) (any, error) {
	switch {
	case s.phase == starting && req.Method == "initialize":
		return s.initialize(req)
	case s.phase == starting:
		return nil, &jsonrpc2.Error{Code: codeNotInitialized, Message: "the first request must be initialize"}
	case s.phase == shutDown:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "the server has shut down"}
	case req.Method == "initialize":
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "the server is initialized already"}
	case req.Method == "shutdown":
		s.phase = shutDown
		s.requests.Wait()
		return nil, nil
	}
	return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "kite does not offer " + req.Method}
}

func (s *server) initialize(req *jsonrpc2.Request) (_ *initializeResult, err error) {
	if s.client, err = paramsOf[initializeParams](req); err != nil {
		return nil, err
	}
	s.phase = serving
	return &initializeResult{
		ServerInfo: serverInfo{Name: "kite", Version: s.Version},
		Capabilities: capabilities{
			PositionEncoding: "utf-16",
			TextDocumentSync: syncOptions{OpenClose: true, Change: syncWholeText, Save: true},
			Completion:       triggers{[]string{".", `"`, "'", "/"}},
			SignatureHelp:    triggers{[]string{"(", ",", "="}},
			Hover:            true,
			Definition:       true,
		},
	}, nil
}

func paramsOf[T any](req *jsonrpc2.Request) (params T, _ error) {
	if req.Params == nil {
		return params, invalidParams("there are none")
	}
	if err := json.Unmarshal(*req.Params, &params); err != nil {
		return params, invalidParams(err.Error())
	}
	return params, nil
}

func invalidParams(cause string) error {
	return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: "wrong parameters: " + cause}
}

// start answers a request in the background, about the documents as they are now.
func (s *server) start(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request, answer answerer) {
	ctx, cancel := context.WithCancel(ctx)
	s.pending.Store(req.ID, cancel)
	documents := s.workspace
	handler := jsonrpc2.HandlerWithError(func(context.Context, *jsonrpc2.Conn, *jsonrpc2.Request) (result any, err error) {
		defer s.survive(&err)
		params, err := paramsOf[positionParams](req)
		if err != nil {
			return nil, err
		}
		q, err := s.newQuery(ctx, documents, params)
		if err != nil {
			return nil, err
		}
		if result = answer(q); ctx.Err() != nil {
			return nil, &jsonrpc2.Error{Code: codeCancelled, Message: "the request was cancelled"}
		}
		return result, nil
	})
	s.requests.Go(func() {
		defer cancel()
		defer s.pending.Delete(req.ID)
		handler.SuppressErrClosed().Handle(ctx, conn, req)
	})
}

// survive turns a panic into an error, so that one odd script does not end the session. Defer it.
func (s *server) survive(err *error) {
	if cause := recover(); cause != nil {
		s.log.Printf("panic: %v\n%s", cause, debug.Stack())
		*err = &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: fmt.Sprintf("a bug in kite: %v", cause)}
	}
}

// watchScripts asks the editor to tell of scripts that change on disk, as at a git checkout.
const watchScripts = `{"registrations": [{
	"id": "scripts", "method": "workspace/didChangeWatchedFiles", "registerOptions": {"watchers": [{"globPattern": "**/*.star"}]}
}]}`

func (s *server) notified(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) error {
	if req.Method == "exit" {
		if s.phase != shutDown && len(s.exit) == 0 {
			s.exit <- errors.New("the editor said exit before shutdown")
		}
		return conn.Close()
	}
	if s.phase != serving {
		return nil
	}
	switch req.Method {
	case "initialized":
		if s.client.Capabilities.Workspace.DidChangeWatchedFiles.DynamicRegistration {
			_, err := conn.DispatchCall(ctx, "client/registerCapability", json.RawMessage(watchScripts))
			return err
		}
	case "$/cancelRequest":
		params, err := paramsOf[struct{ ID jsonrpc2.ID }](req)
		if cancel, found := s.pending.Load(params.ID); found && err == nil {
			cancel.(context.CancelFunc)()
		}
		return err
	case "textDocument/didOpen", "textDocument/didChange", "textDocument/didClose":
		return s.edit(req)
	case "textDocument/didSave", "workspace/didChangeWatchedFiles":
		s.workspace.diskChanges++
		s.diagnostics.ask(s.workspace)
	}
	return nil
}

func (s *server) edit(req *jsonrpc2.Request) error {
	params, err := paramsOf[documentParams](req)
	if err != nil {
		return err
	}
	given, content := params.TextDocument, params.TextDocument.Text
	if given.URI == "" {
		return invalidParams("there is no uri")
	}
	for _, change := range params.ContentChanges {
		if content = change.Text; change.Range != nil {
			return invalidParams("a change must have the whole text, and no range")
		}
	}
	switch {
	case req.Method == "textDocument/didClose":
		s.workspace = s.workspace.without(given.URI)
	case req.Method == "textDocument/didOpen", len(params.ContentChanges) > 0:
		s.workspace = s.workspace.with(&document{uri: given.URI, version: given.Version, text: newText(content)})
	}
	s.diagnostics.ask(s.workspace)
	return nil
}

func (s *server) takesMarkdown() bool {
	return slices.Contains(s.client.Capabilities.TextDocument.Hover.ContentFormat, "markdown")
}
