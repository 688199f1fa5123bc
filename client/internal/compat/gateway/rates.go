package gateway

import (
	"maps"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// maxCallers bounds the addresses with a bucket of their own. The rest share one.
const maxCallers = 4096

// rates holds a token bucket for each caller. The zero value is ready.
type rates struct {
	mu      sync.Mutex
	buckets map[netip.Prefix]*rate.Limiter
	swept   time.Time
}

func (r *rates) allow(remote string, perSecond int, now time.Time) bool {
	peer, _ := netip.ParseAddrPort(remote) // What cannot be read shares the zero key.
	address := peer.Addr().Unmap()
	// One IPv6 host has a whole /64 to choose from.
	key, _ := address.Prefix(min(address.BitLen(), 64))

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.buckets == nil {
		r.buckets = map[netip.Prefix]*rate.Limiter{}
	}
	if now.Sub(r.swept) > 10*time.Second {
		r.swept = now
		maps.DeleteFunc(r.buckets, func(_ netip.Prefix, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
	}
	if r.buckets[key] == nil && len(r.buckets) >= maxCallers {
		key = netip.Prefix{}
	}
	if r.buckets[key] == nil {
		r.buckets[key] = rate.NewLimiter(rate.Limit(perSecond), 2*perSecond)
	}
	return r.buckets[key].AllowN(now, 1)
}

// limitConnections returns a ConnState hook that closes connections past the most. One that
// is hijacked is never reported as closed, so its handler has to bound it.
func limitConnections(most int64) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			open.Add(-1)
		} else if state == http.StateNew && open.Add(1) > most {
			_ = conn.Close()
		}
	}
}
