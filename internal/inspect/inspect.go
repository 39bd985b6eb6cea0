// Package inspect gets and shows the reports of a running kite, for "kite inspect".
package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"kite/internal/engine/control"
	"kite/internal/engine/health"
	"kite/internal/kube"
)

// Address turns PORT, HOST:PORT or a URL into HOST:PORT.
func Address(text string) (string, error) {
	address := strings.TrimSuffix(strings.TrimPrefix(text, "http://"), "/")
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("%q is not an address; write it as in 8081 or localhost:8081", text)
	}
	// The log of a kite that listens on all interfaces has such an address.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return net.JoinHostPort(host, port), nil
}

// Fetch asks the health port at address for its reports.
func Fetch(ctx context.Context, address string) (reports []control.Report, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+health.ReportsPath, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w; kite listens only if given health_port= or --health-address", errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusForbidden {
		return nil, errors.New("kite answers loopback clients only; use kubectl port-forward, and localhost")
	}
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&reports) != nil {
		return nil, fmt.Errorf("this is not kite's health port (%s)", response.Status)
	}
	return reports, nil
}

// Print writes the reports as tables. What needs attention comes last, where a terminal leaves it in sight.
func Print(w io.Writer, reports []control.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	row := func(cells ...string) { _, _ = io.WriteString(table, strings.Join(cells, "\t")+"\n") }
	for _, r := range reports {
		if len(r.Caches) > 0 {
			row("CACHED BY "+r.Name, "SELECTION", "OBJECTS", "SIZE", "KEEPS")
			for _, c := range r.Caches {
				row(c.Kind, cmp.Or(oneLine(c.Selection), "all"), strconv.Itoa(c.Objects), fmt.Sprintf("%d KiB", (c.Bytes+1023)/1024), oneLine(keeps(c)))
			}
			row()
		}
		if len(r.Holdings) > 0 {
			row("SHARDS OF " + r.Name)
			for _, holding := range r.Holdings {
				row(oneLine(holding.String()))
			}
			row()
		}
	}
	row("CONTROLLER", "KIND", "OBJECTS", "FAILING", "QUEUED", "RUNNING", "PER MINUTE", "LEADER", "STATE")
	for _, r := range reports {
		leader, state := "-", "ready"
		if r.Leader != nil {
			leader = map[bool]string{true: "yes", false: "no"}[*r.Leader]
		}
		if r.Problem != "" {
			state = oneLine(r.Problem)
		}
		row(r.Name, r.Kind, strconv.Itoa(r.Objects), strconv.Itoa(r.Failing), strconv.Itoa(r.Queued),
			strconv.Itoa(r.Running), strconv.FormatInt(r.PerMinute, 10), leader, state)
	}
	for _, r := range reports {
		if r.Failing > 0 {
			row()
			row("FAILING IN "+r.Name, "ATTEMPTS", "NEXT RETRY", "ERROR")
		}
		for _, f := range r.Failures {
			retry := "on a change"
			if f.RetrySeconds != nil {
				retry = "in " + time.Duration(*f.RetrySeconds*float64(time.Second)).Round(time.Second).String()
			}
			row(oneLine(f.Object), strconv.Itoa(f.Attempts), retry, oneLine(f.Error))
		}
		if more := r.Failing - len(r.Failures); more > 0 {
			row(fmt.Sprintf("and %d more", more))
		}
	}
	return table.Flush()
}

func keeps(c kube.CacheReport) string {
	switch {
	case c.Whole && c.Why != "":
		return "everything, for " + c.Why
	case c.Whole:
		return "everything"
	case c.MetadataOnly:
		return "only metadata"
	}
	return strings.Join(c.Fields, ", ")
}

// oneLine keeps text that may come from an object from breaking the table, or driving the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
