package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"

	"github.com/sourcegraph/jsonrpc2"
)

// A stream carries messages. The library's own would end the session at one that is not JSON-RPC;
// this one answers it with an error and reads on.
type stream struct {
	jsonrpc2.ObjectStream
	in *bufio.Reader
	// broken gets the reason why the input cannot be read any further, unless it has just ended.
	broken chan error
}

// pipes are not closed, since they are the caller's.
type pipes struct {
	io.Reader
	io.Writer
}

func (pipes) Close() error { return nil }

func newStream(in io.Reader, out io.Writer) *stream {
	writer := jsonrpc2.NewBufferedStream(pipes{in, out}, jsonrpc2.VSCodeObjectCodec{})
	return &stream{ObjectStream: writer, in: bufio.NewReader(in), broken: make(chan error, 1)}
}

// A refusal answers a message whose id is not known.
type refusal struct {
	Version string         `json:"jsonrpc"`
	ID      *jsonrpc2.ID   `json:"id"`
	Error   jsonrpc2.Error `json:"error"`
}

// ReadObject implements [jsonrpc2.ObjectStream].
func (s *stream) ReadObject(message any) error {
	for {
		body, err := s.readFrame()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				s.broken <- fmt.Errorf("the input is not the Language Server Protocol: %w", err)
			}
			return io.EOF
		}
		if err = json.Unmarshal(body, message); err == nil {
			return nil
		}
		problem := jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: err.Error()}
		if !json.Valid(body) {
			problem.Code = jsonrpc2.CodeParseError
		}
		if err := s.WriteObject(refusal{Version: "2.0", Error: problem}); err != nil {
			return err
		}
	}
}

// maxMessageSize leaves room for the largest script that kite reads, with its escapes.
const maxMessageSize = 256 << 20

func (s *stream) readFrame() ([]byte, error) {
	header, err := textproto.NewReader(s.in).ReadMIMEHeader()
	if err != nil {
		return nil, err
	}
	given := header.Get("Content-Length")
	length, err := strconv.Atoi(given)
	if err != nil || length < 0 || length > maxMessageSize {
		return nil, fmt.Errorf("the Content-Length is %q, and not a number up to %d", given, maxMessageSize)
	}
	body := make([]byte, length)
	_, err = io.ReadFull(s.in, body)
	return body, err
}
