package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/sandboxd/sandboxd/client/api"
)

// TokenHeader is Judge0's. Authorization works too: bare, after "Bearer", or as the password of "Basic".
const TokenHeader = "X-Auth-Token"

const (
	minTokenBytes = 16
	// maxOpenRequests bounds those that are answered, wait for a place, or wait for a result.
	maxOpenRequests = 2048
)

// Caller is whoever holds one token, or everybody on a gateway that has none.
type Caller struct {
	token  Token
	digest [sha256.Size]byte
	// share is relative to the largest, as the daemon wants it. It is zero for a lone caller.
	share   float64
	limiter *rate.Limiter
	// places bounds the requests that hold a body or a reply in memory. The others wait in order.
	places   *semaphore.Weighted
	open     atomic.Int64
	mostOpen int64
}

// Tenant returns the name under which the caller's work is queued and kept. The token of
// Config.Token has none of its own, and takes the front's.
func (c *Caller) Tenant(front string) string { return cmp.Or(c.token.Tenant, front) }

// Share is the value for the requests of the caller's tenant.
func (c *Caller) Share() float64 { return c.share }

// SourceDirs lists the folders whose files the caller may name.
func (c *Caller) SourceDirs() []string { return c.token.SourceDirs }

// MayUseTerminals reports whether the operator has let the caller into its tenant's workspaces.
func (c *Caller) MayUseTerminals() bool { return c.token.Terminals && c.token.Tenant != "" }

// newCallers divides the gateway's places among the tokens.
func newCallers(cfg Config) ([]*Caller, error) {
	tokens := cfg.Tokens
	if cfg.Token != "" || len(tokens) == 0 {
		tokens = append([]Token{{Secret: cfg.Token, SourceDirs: cfg.SourceDirs}}, tokens...)
	} else if len(cfg.SourceDirs) > 0 {
		return nil, fmt.Errorf("every token is in the configuration file, so give each its src_dirs there")
	}
	var total, largest float64
	for i, t := range tokens {
		if err := checkToken(t, tokens[:i]); err != nil {
			return nil, err
		}
		total, largest = total+t.weight(), max(largest, t.weight())
	}
	var callers []*Caller
	for _, t := range tokens {
		part := func(whole int) int64 { return max(int64(float64(whole)*t.weight()/total), 1) }
		c := &Caller{
			token: t, digest: sha256.Sum256([]byte(t.Secret)), limiter: rate.NewLimiter(rate.Inf, 0),
			places: semaphore.NewWeighted(part(cfg.MaxInFlight)), mostOpen: part(max(maxOpenRequests, cfg.MaxInFlight)),
		}
		if t.Rate > 0 {
			c.limiter = rate.NewLimiter(rate.Limit(t.Rate), 2*t.Rate)
		}
		if len(tokens) > 1 {
			c.share = max(t.weight()/largest, api.MinShare)
		}
		callers = append(callers, c)
	}
	return callers, nil
}

func checkToken(t Token, others []Token) error {
	for _, dir := range t.SourceDirs {
		if !filepath.IsAbs(dir) {
			return fmt.Errorf("the folder %q for src must be an absolute path", dir)
		}
	}
	whose := "the token"
	if t.Tenant != "" {
		whose = fmt.Sprintf("the token of %q", t.Tenant)
	} else if t.Secret == "" {
		return nil // The gateway has no token.
	}
	if len(t.Secret) < minTokenBytes || strings.ContainsFunc(t.Secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("%s must have at least %d printable ASCII characters and no space", whose, minTokenBytes)
	}
	for _, other := range others {
		// Results are kept by tenant, so two tokens of one tenant could read each other's.
		if other.Secret == t.Secret || other.Tenant == t.Tenant || other.Tenant == "" && isFrontName(t.Tenant) {
			return fmt.Errorf("%s has the secret or the tenant of another", whose)
		}
	}
	return nil
}

// The fronts' names, which are also the tenants of a caller who has none.
const (
	Judge0  = "judge0"
	Piston  = "piston"
	GoJudge = "go-judge"
)

func isFrontName(tenant string) bool {
	return tenant == Judge0 || tenant == Piston || tenant == GoJudge
}

func (c *Core) hasTokens() bool { return c.callers[0].token.Secret != "" }

// Identify returns the caller whose token a request carries, or nil. It compares digests, so
// that not even a token's length shows in the time taken.
func (c *Core) Identify(r *http.Request) (found *Caller) {
	if !c.hasTokens() {
		return c.callers[0]
	}
	_, password, _ := r.BasicAuth()
	for _, given := range []string{password, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.Header.Get(TokenHeader)} {
		digest := sha256.Sum256([]byte(given))
		for _, caller := range c.callers {
			if subtle.ConstantTimeCompare(digest[:], caller.digest[:]) == 1 {
				found = caller
			}
		}
	}
	return found
}

// visit is one request of a caller. Only the goroutine that answers it uses it.
type visit struct {
	caller   *Caller
	hasPlace bool
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

// CallerOf returns who sent the request that ctx belongs to.
func CallerOf(ctx context.Context) *Caller { return visitOf(ctx).caller }

func (v *visit) takePlace(ctx context.Context) error {
	err := v.caller.places.Acquire(ctx, 1)
	v.hasPlace = err == nil
	return err
}

func (v *visit) leavePlace() {
	if v.hasPlace {
		v.hasPlace = false
		v.caller.places.Release(1)
	}
}
