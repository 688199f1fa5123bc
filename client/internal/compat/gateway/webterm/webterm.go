// Package webterm is the gateway's front for the terminals of workspaces. A web site
// gets a ticket with its token, and its page opens a WebSocket with the ticket.
//
//	server, err := gateway.Listen(core, webterm.New(core))
//
// docs/how-to/terminals.md describes the routes and the messages.
package webterm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const (
	prefix      = "/terminals/"
	ticketsPath = prefix + "tickets"
	socketPath  = prefix + "socket"
	// maxOriginBytes leaves room for the longest host name.
	maxOriginBytes = 300
)

type service struct {
	core *gateway.Core
	// daemon is nil in front of a fleet.
	daemon  *client.Client
	tickets tickets
}

// New returns the front.
func New(core *gateway.Core) gateway.Front {
	s := &service{core: core}
	s.daemon, _ = core.Sandbox.(*client.Client)
	return gateway.Front{
		Owns:     func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, prefix) },
		Ticketed: opensSocket, Handler: s, Refuse: refuse,
	}
}

func opensSocket(r *http.Request) bool {
	return r.Method == http.MethodGet && r.URL.Path == socketPath
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case opensSocket(r):
		s.serveSocket(w, r)
	case r.Method == http.MethodPost && r.URL.Path == ticketsPath:
		s.postTicket(w, r)
	default:
		refuse(w, http.StatusNotFound, "the routes are POST "+ticketsPath+" and GET "+socketPath)
	}
}

// grant is what a ticket is asked for, and is good for.
type grant struct {
	Workspace string `json:"workspace"`
	Terminal  string `json:"terminal"`
	ReadOnly  bool   `json:"read_only"`
	Record    bool   `json:"record"`
	// Origin, if set, is the only one whose pages can use the ticket.
	Origin string `json:"origin"`
}

func readGrant(body io.Reader) (g grant, _ error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields() // A misspelt read_only must not give a keyboard.
	if err := decoder.Decode(&g); err != nil {
		return g, fmt.Errorf("the body is no request for a ticket: %.200s", err.Error())
	} else if _, err := decoder.Token(); err != io.EOF {
		return g, errors.New("the body goes on after the request for a ticket")
	}
	if err := api.CheckTerminalName(g.Terminal); err != nil {
		return g, fmt.Errorf("terminal: %w", err)
	}
	switch {
	case g.Workspace == "":
		return g, errors.New("workspace: is required")
	case g.ReadOnly && g.Record:
		return g, errors.New("record: a read-only ticket cannot start a recording")
	case g.Origin != "" && !isOrigin(g.Origin):
		return g, errors.New("origin: must be a scheme and a host, with no path, such as https://course.example")
	}
	return g, nil
}

func isOrigin(text string) bool {
	u, err := url.Parse(text)
	return err == nil && len(text) <= maxOriginBytes && u.Host != "" && text == u.Scheme+"://"+u.Host
}

func (s *service) postTicket(w http.ResponseWriter, r *http.Request) {
	caller := gateway.CallerOf(r.Context())
	if !caller.MayUseTerminals() {
		refuse(w, http.StatusForbidden, "tickets need a token with terminals = true in the gateway's configuration file")
		return
	} else if s.daemon == nil {
		refuse(w, http.StatusNotImplemented, "terminals need a gateway in front of one daemon, not a fleet")
		return
	}
	g, err := readGrant(r.Body)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	workspace, err := s.daemon.Workspace(r.Context(), g.Workspace)
	// Another tenant's workspace looks just like none.
	if errors.Is(err, client.ErrNotFound) || err == nil && workspace.Tenant != caller.Tenant("") {
		refuse(w, http.StatusNotFound, fmt.Sprintf("the tenant %q has no workspace %.70q", caller.Tenant(""), g.Workspace))
		return
	} else if err != nil {
		status, message := s.core.Explain(err)
		refuse(w, status, message)
		return
	}
	g.Workspace = workspace.ID // A name could pass to another workspace.
	secret, expires, err := s.tickets.issue(caller, g)
	if err != nil {
		refuse(w, http.StatusTooManyRequests, err.Error())
		return
	}
	gateway.WriteJSON(w, http.StatusCreated, struct {
		Ticket    string    `json:"ticket"`
		ExpiresAt time.Time `json:"expires_at"`
	}{secret, expires.UTC()})
}

func refuse(w http.ResponseWriter, status int, message string) {
	gateway.WriteJSON(w, status, map[string]string{"message": message})
}
