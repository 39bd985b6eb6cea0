package kube

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// maxEventSize is well above the largest object that the server stores.
const maxEventSize = 64 << 20

// metadataEvents is [MetadataOnly] for a watch.
const metadataEvents = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"

// Watch ends a watch that is silent for too long.
func (s apiServer) Watch(ctx context.Context, q Query, options metav1.ListOptions) (watch.Interface, error) {
	r := withParams(s.client.query(q), "watch", "true", "allowWatchBookmarks", strconv.FormatBool(options.AllowWatchBookmarks),
		"resourceVersion", options.ResourceVersion, "resourceVersionMatch", string(options.ResourceVersionMatch))
	if options.TimeoutSeconds != nil {
		r = r.Param("timeoutSeconds", strconv.FormatInt(*options.TimeoutSeconds, 10))
	}
	if metadataSuffices(q.Keep) {
		r = r.SetHeader("Accept", metadataEvents)
	}
	body, err := openStream(ctx, r)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(newEventDecoder(body, q), brokenStream{}), nil
}

// An eventDecoder reads the server's events, one a line, with a single copy each.
type eventDecoder struct {
	body  io.ReadCloser
	lines *bufio.Scanner
	query Query
}

func newEventDecoder(body io.ReadCloser, q Query) *eventDecoder {
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 32<<10), maxEventSize)
	// A connection that breaks mid-line must not yield half an event.
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	return &eventDecoder{body, lines, q}
}

func (d *eventDecoder) Close() { _ = d.body.Close() }

func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	if !d.lines.Scan() {
		// However the stream ended, the watch can go on from the last event.
		return "", nil, io.EOF
	}
	line := borrow(d.lines.Bytes())
	kind, text := watch.EventType(strings.Clone(gjson.Get(line, "type").Str)), gjson.Get(line, "object")
	if kind == watch.Error || !text.IsObject() {
		status := new(metav1.Status)
		return watch.Error, status, json.Unmarshal([]byte(text.Raw), status)
	}
	obj := parseKept(text.Raw, d.query.Resource, d.query.Keep)
	obj.Consecutive = kind == watch.Modified
	return d.query.Shard.eventFor(kind, obj), obj, nil
}

type brokenStream struct{}

func (brokenStream) AsObject(err error) runtime.Object {
	return &metav1.Status{Status: metav1.StatusFailure, Message: "unreadable watch event: " + err.Error()}
}
