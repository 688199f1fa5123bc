package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	front := s.front(r)
	if !s.rates.allow(r.RemoteAddr, s.cfg.Rate, time.Now()) {
		refuse(w, front, http.StatusTooManyRequests, fmt.Sprintf("more than %d requests a second came from this address", s.cfg.Rate))
		return
	}
	if front.Ticketed != nil && front.Ticketed(r) {
		front.Handler.ServeHTTP(w, r)
		return
	}
	streams := front.Streams != nil && front.Streams(r)
	caller, status, message := s.admit(r, streams)
	if status != 0 {
		refuse(w, front, status, message)
		return
	}
	defer caller.open.Add(-1)
	if caller.open.Add(1) > caller.mostOpen {
		refuse(w, front, http.StatusServiceUnavailable, fmt.Sprintf("%d requests are waiting or being answered, which is the most", caller.mostOpen))
		return
	}
	v := &visit{caller: caller}
	ctx, cancel := context.WithTimeout(context.WithValue(r.Context(), visitKey{}, v), s.cfg.Timeout)
	defer cancel()
	// The time to send the body starts with its turn, and must not end the work that follows it.
	deadlines := http.NewResponseController(w)
	_ = deadlines.SetReadDeadline(time.Time{})
	if v.takePlace(ctx) != nil {
		_ = deadlines.SetReadDeadline(time.Now())
		refuse(w, front, http.StatusServiceUnavailable, fmt.Sprintf("the request's turn did not come within %v", s.cfg.Timeout))
		return
	}
	defer v.leavePlace()
	r = r.WithContext(ctx)
	if streams {
		_ = deadlines.SetReadDeadline(time.Now().Add(s.cfg.Timeout))
	} else if r.ContentLength != 0 {
		_ = deadlines.SetReadDeadline(time.Now().Add(transferTimeout))
		if status, message := s.readBody(w, r); status != 0 {
			refuse(w, front, status, message)
			return
		}
		_ = deadlines.SetReadDeadline(time.Time{})
	}
	front.Handler.ServeHTTP(w, r)
}

func (s *Server) readBody(w http.ResponseWriter, r *http.Request) (status int, message string) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(s.cfg.MaxBody)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return http.StatusRequestEntityTooLarge, s.tooLarge()
	} else if err != nil {
		return http.StatusBadRequest, "the request body did not arrive whole"
	}
	r.Body = body{bytes.NewReader(data)}
	return 0, ""
}

// body is a request's content. Closing it frees the memory, for a request that goes on to wait.
type body struct{ *bytes.Reader }

func (b body) Close() error {
	b.Reset(nil)
	return nil
}

func refuse(w http.ResponseWriter, front Front, status int, message string) {
	// A caller that was turned away keeps none of the connections.
	w.Header().Set("Connection", "close")
	front.Refuse(w, status, message)
}

func (s *Server) front(r *http.Request) Front {
	for _, f := range s.fronts {
		if f.Owns(r) {
			return f
		}
	}
	return Front{Handler: http.NotFoundHandler(), Refuse: func(w http.ResponseWriter, status int, message string) { http.Error(w, message, status) }}
}

// admit returns the caller, or a status and a reason to refuse a request for its headers.
func (s *Server) admit(r *http.Request, streams bool) (_ *Caller, status int, message string) {
	caller := s.core.Identify(r)
	switch {
	case caller == nil:
		return nil, http.StatusUnauthorized, "the token is missing or wrong: send it in " + TokenHeader + " or Authorization"
	case !s.core.hasTokens() && !isLoopbackName(r.Host):
		return nil, http.StatusForbidden, "without a token, Host must be localhost or a loopback address"
	case !s.core.hasTokens() && fromWebPage(r):
		return nil, http.StatusForbidden, "without a token, requests from web pages are refused"
	case !caller.limiter.Allow():
		return nil, http.StatusTooManyRequests, fmt.Sprintf("more than %d requests a second came with this token", caller.token.Rate)
	case !streams && r.ContentLength > int64(s.cfg.MaxBody):
		return nil, http.StatusRequestEntityTooLarge, s.tooLarge()
	}
	return caller, 0, ""
}

func (s *Server) tooLarge() string {
	return fmt.Sprintf("the request body is larger than %v", s.cfg.MaxBody)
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
