package judge0

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const (
	callbackTries   = 3
	callbackTimeout = 5 * time.Second
	callbackPause   = 500 * time.Millisecond
	maxURLBytes     = 2048
)

// callbacks sends results to the hosts that the operator listed, and to no other.
type callbacks struct {
	hosts []string
	// transport has no proxy, and unlike a client it follows no redirect.
	transport *http.Transport
}

func newCallbacks(hosts []string) (*callbacks, error) {
	c := &callbacks{transport: &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 16 << 10}}
	for _, host := range hosts {
		if u, err := url.Parse("http://" + host); err != nil || u.Host != host || u.Hostname() == "" || strings.Contains(host, "*") {
			return nil, fmt.Errorf("the callback host %q is not a host, or a host and a port", host)
		}
		c.hosts = append(c.hosts, strings.ToLower(host))
	}
	return c, nil
}

// check lets a host that was listed without a port have the scheme's own port only.
func (c *callbacks) check(text string) error {
	if len(c.hosts) == 0 {
		return errors.New("callbacks are disabled")
	}
	u, err := url.Parse(text)
	if err != nil || len(text) > maxURLBytes || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return fmt.Errorf("must be an http or https URL of at most %d bytes, without a user", maxURLBytes)
	}
	usual := ":80"
	if u.Scheme == "https" {
		usual = ":443"
	}
	host := strings.ToLower(u.Host)
	if !slices.Contains(c.hosts, host) && !slices.Contains(c.hosts, strings.TrimSuffix(host, usual)) && !slices.Contains(c.hosts, host+usual) {
		return errors.New("names a host or port that the operator has not allowed")
	}
	return nil
}

func (c *callbacks) send(ctx context.Context, s submission) error {
	// The list of hosts may have changed since the submission was accepted.
	if err := c.check(*s.CallbackURL); err != nil {
		return err
	}
	shown, _ := defaultView(true).show(s)
	body, err := json.Marshal(shown)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		if err := c.put(ctx, *s.CallbackURL, body); err == nil || try == callbackTries {
			return err
		}
		if err := contract.Sleep(ctx, callbackPause); err != nil {
			return err
		}
	}
}

func (c *callbacks) put(ctx context.Context, target string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, callbackTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("call %s: %w", req.URL.Host, err)
	}
	_ = resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %d", req.URL.Host, resp.StatusCode)
	}
	return nil
}
