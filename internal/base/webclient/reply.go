package webclient

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"kite/internal/base/retryafter"
	"kite/internal/base/secrets"
)

// A Reply is a server's whole answer.
type Reply struct {
	StatusCode int
	Status     string
	Header     http.Header
	Body       string
	// RetryAfter is nil unless the server has named a wait.
	RetryAfter *time.Duration

	server string
	// isSequel says that a write was redirected to a GET, which got this reply. So the write was made.
	isSequel bool
}

func newReply(asked *url.URL, response *http.Response, body []byte, now time.Time) *Reply {
	reply := &Reply{StatusCode: response.StatusCode, Status: response.Status, Header: response.Header, Body: string(body), server: Server(asked)}
	if wait, found := retryafter.In(response.Header, now); found {
		reply.RetryAfter = &wait
	}
	return reply
}

// Err returns nil for a 2xx status. Otherwise the error asks for the wait that the server has named.
func (r *Reply) Err() error {
	if r.StatusCode/100 == 2 {
		return nil
	}
	return statusError{r}
}

type statusError struct{ reply *Reply }

// Error quotes the start of the body. Secrets go first, since a cut one might not be recognised.
func (e statusError) Error() string {
	const longestExcerpt = 200
	message := e.reply.server + " answered " + e.reply.Status
	excerpt := strings.Join(strings.Fields(secrets.Hide(e.reply.Body)), " ")
	if len(excerpt) > longestExcerpt {
		excerpt = excerpt[:longestExcerpt] + "..."
	}
	if excerpt == "" {
		return message
	}
	return message + ": " + strings.ToValidUTF8(excerpt, "")
}

// Reason is the status as one word, such as NotFound.
func (e statusError) Reason() string {
	return strings.ReplaceAll(http.StatusText(e.reply.StatusCode), " ", "")
}

func (e statusError) RetryAfter() time.Duration {
	if e.reply.RetryAfter == nil {
		return 0
	}
	return *e.reply.RetryAfter
}
