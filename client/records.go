package client

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Record returns a submission's audit trail, or fails with ErrNotFound.
func (c *Client) Record(ctx context.Context, id string) (*api.Record, error) {
	var record api.Record
	path, err := submissionPath(id)
	if err == nil {
		err = c.call(ctx, request{method: http.MethodGet, path: path + "/record", repeat: ifLost}, &record)
	}
	if err != nil {
		return nil, fmt.Errorf("get the record of submission %.64q: %w", id, err)
	}
	return &record, nil
}

// DeleteRecord removes a finished submission that has an [api.SingleRun], and frees its key.
func (c *Client) DeleteRecord(ctx context.Context, id string) error {
	path, err := submissionPath(id)
	if err == nil {
		err = c.call(ctx, request{method: http.MethodDelete, path: path + "/record"}, nil)
	}
	if err != nil {
		return fmt.Errorf("delete the record of submission %.64q: %w", id, err)
	}
	return nil
}

// Find returns the id of the submission that a tenant sent with an idempotency key, or fails with ErrNotFound.
func (c *Client) Find(ctx context.Context, tenant, key string) (id string, _ error) {
	var list api.SubmissionList
	query := url.Values{"tenant": {tenant}, "key": {key}}
	err := c.call(ctx, request{method: http.MethodGet, path: "/v1/submissions?" + query.Encode(), repeat: ifLost}, &list)
	if err == nil && len(list.Submissions) == 0 {
		err = contract.Refuse(api.CodeNotFound, "no submission has that key")
	}
	if err != nil {
		return "", fmt.Errorf("find the submission of key %.64q: %w", key, err)
	}
	return list.Submissions[0].ID, nil
}

// Filter chooses submissions. Its zero value chooses all.
type Filter struct {
	// Tenant is empty for every tenant.
	Tenant string
	// Problem is a problem's name, or empty for every problem. Unnamed chooses
	// instead the submissions whose problem has no name.
	Problem string
	Unnamed bool
	// Labels must all be among a submission's.
	Labels api.LabelSet
	// Since is the earliest time of submission, and Until the first that is too late.
	Since, Until time.Time
	// PageSize is how many are fetched at a time. Zero means api.DefaultListLimit.
	PageSize int
}

func (f Filter) query() url.Values {
	query := url.Values{}
	if f.Tenant != "" {
		query.Set("tenant", f.Tenant)
	}
	if f.Unnamed {
		query.Set("problem", "")
	} else if f.Problem != "" {
		query.Set("problem", f.Problem)
	}
	for _, label := range f.Labels.Strings() {
		query.Add("label", label)
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.UTC().Format(time.RFC3339Nano))
	}
	if !f.Until.IsZero() {
		query.Set("until", f.Until.UTC().Format(time.RFC3339Nano))
	}
	if f.PageSize != 0 {
		query.Set("limit", strconv.Itoa(f.PageSize))
	}
	return query
}

// Submissions yields the submissions that filter chooses, oldest first, and
// fetches each page as the loop reaches it. An error is the last value.
func (c *Client) Submissions(ctx context.Context, filter Filter) iter.Seq2[api.Summary, error] {
	return func(yield func(api.Summary, error) bool) {
		for query := filter.query(); ; {
			var page api.SubmissionList
			r := request{method: http.MethodGet, path: "/v1/submissions?" + query.Encode(), repeat: ifLost}
			if err := c.call(ctx, r, &page); err != nil {
				yield(api.Summary{}, fmt.Errorf("list submissions: %w", err))
				return
			}
			for _, summary := range page.Submissions {
				if !yield(summary, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			query.Set("cursor", page.Next)
		}
	}
}

// EraseTenant cancels a tenant's submissions, and removes their records with the
// files and builds that nobody else needs. It is safe to call again after an
// error; the counts are then of what was left.
func (c *Client) EraseTenant(ctx context.Context, tenant string) (*api.Erased, error) {
	var erased api.Erased
	r := request{method: http.MethodDelete, path: "/v1/submissions?tenant=" + url.QueryEscape(tenant)}
	if err := c.call(ctx, r, &erased); err != nil {
		return nil, fmt.Errorf("erase tenant %.128q: %w", tenant, err)
	}
	return &erased, nil
}
