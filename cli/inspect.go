package cli

import (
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

	"github.com/spf13/cobra"

	"kite/internal/engine/control"
)

func newInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect ADDRESS",
		Short: "Show the controllers of a running kite, and their failing objects",
		Long: `Show the controllers of a running kite, and their failing objects.

ADDRESS is its health port, as PORT or HOST:PORT. kite answers loopback clients
only, so reach a Pod through kubectl port-forward.`,
		Example: `  kite inspect 8081
  kubectl port-forward deploy/shop 8081 &
  kite inspect localhost:8081 --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("want one ADDRESS, such as 8081 or localhost:8081")
			}
			_, err := healthAddress(args[0])
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		address, _ := healthAddress(args[0])
		reports, err := fetchReports(cmd.Context(), address)
		if err != nil {
			return fmt.Errorf("cannot inspect %s: %w", address, err)
		}
		if !*asJSON {
			return printReports(cmd.OutOrStdout(), reports)
		}
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(reports)
	}
	return cmd
}

func healthAddress(text string) (string, error) {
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

func fetchReports(ctx context.Context, address string) (reports []control.Report, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+control.InspectPath, nil)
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

func printReports(w io.Writer, reports []control.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	row := func(cells ...string) { _, _ = io.WriteString(table, strings.Join(cells, "\t")+"\n") }
	row("CONTROLLER", "KIND", "OBJECTS", "FAILING", "QUEUED", "RUNNING", "PER MINUTE", "LEADER", "STATE")
	for _, r := range reports {
		leader, state := "-", "ready"
		if r.Leader != nil {
			leader = map[bool]string{true: "yes", false: "no"}[*r.Leader]
		}
		if r.Problem != "" {
			state = oneLine(r.Problem)
		}
		row(r.Name, r.Kind, strconv.Itoa(r.Objects), strconv.Itoa(r.Failing), strconv.Itoa(r.Queued), strconv.Itoa(r.Running), strconv.FormatInt(r.PerMinute, 10), leader, state)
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

// oneLine keeps text that may come from an object from breaking the table, or driving the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
