package gateway

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// TokenHeader is Judge0's. Authorization, with or without "Bearer", works too.
const TokenHeader = "X-Auth-Token"

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	front := s.front(r.URL.Path)
	if status, message := s.admit(r); status != 0 {
		refuse(w, front, status, message)
		return
	}
	select {
	case s.inFlight <- struct{}{}:
		defer func() { <-s.inFlight }()
	default:
		refuse(w, front, http.StatusServiceUnavailable, fmt.Sprintf("%d requests are in flight, which is the most", s.cfg.MaxInFlight))
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(s.cfg.MaxBody)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		refuse(w, front, http.StatusRequestEntityTooLarge, s.tooLarge())
		return
	} else if err != nil {
		refuse(w, front, http.StatusBadRequest, "the request body did not arrive whole")
		return
	}
	// The deadline for the body must not end the request that follows it.
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	ctx, cancel := context.WithTimeout(r.Context(), s.cfg.Timeout)
	defer cancel()
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	front.Handler.ServeHTTP(w, r)
}

func refuse(w http.ResponseWriter, front Front, status int, message string) {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	// A caller that was turned away keeps none of the connections.
	w.Header().Set("Connection", "close")
	front.Refuse(w, status, message)
}

func (s *Server) front(path string) Front {
	best := Front{Handler: http.NotFoundHandler(), Refuse: func(w http.ResponseWriter, status int, message string) { http.Error(w, message, status) }}
	for _, f := range s.fronts {
		if strings.HasPrefix(path, f.Prefix) && len(f.Prefix) >= len(best.Prefix) {
			best = f
		}
	}
	return best
}

// admit returns a status and a reason to refuse a request for its headers, or 0.
func (s *Server) admit(r *http.Request) (int, string) {
	switch {
	case !s.rates.allow(r.RemoteAddr, s.cfg.Rate, time.Now()):
		return http.StatusTooManyRequests, fmt.Sprintf("more than %d requests a second came from this address", s.cfg.Rate)
	case s.cfg.Token != "" && !hasToken(r, s.cfg.Token):
		return http.StatusUnauthorized, "the token is missing or wrong: send it in " + TokenHeader + " or Authorization"
	case s.cfg.Token == "" && !isLoopbackName(r.Host):
		return http.StatusForbidden, "without a token, Host must be localhost or a loopback address"
	case s.cfg.Token == "" && fromWebPage(r):
		return http.StatusForbidden, "without a token, requests from web pages are refused"
	case r.ContentLength > int64(s.cfg.MaxBody):
		return http.StatusRequestEntityTooLarge, s.tooLarge()
	}
	return 0, ""
}

func (s *Server) tooLarge() string {
	return fmt.Sprintf("the request body is larger than %v", s.cfg.MaxBody)
}

// hasToken compares digests, so that not even the length shows in the time taken.
func hasToken(r *http.Request, token string) bool {
	want, found := sha256.Sum256([]byte(token)), 0
	for _, given := range []string{r.Header.Get(TokenHeader), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")} {
		got := sha256.Sum256([]byte(given))
		found |= subtle.ConstantTimeCompare(got[:], want[:])
	}
	return found == 1
}

// isLoopbackName defeats DNS rebinding, where a page's own name comes to mean this host.
func isLoopbackName(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// fromWebPage needs no notion of the same origin, since the gateway serves no page.
func fromWebPage(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return r.Header.Get("Origin") != "" || site != "" && site != "none"
}
