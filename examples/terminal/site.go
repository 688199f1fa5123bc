package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"
)

// site shows the terminal "main" of one workspace.
type site struct {
	origin, gateway, token, workspace string
}

// handler returns two secret URLs, which stand for logging in. A real site knows
// who its user is, and chooses the workspace and read_only by that.
func (s site) handler() (_ http.Handler, student, watcher string, _ error) {
	mux := http.NewServeMux()
	for pattern, file := range map[string]string{
		"GET /terminal.js":   "page/terminal.js",
		"GET /terminal.css":  "page/terminal.css",
		"GET /xterm.mjs":     "node_modules/@xterm/xterm/lib/xterm.mjs",
		"GET /xterm.css":     "node_modules/@xterm/xterm/css/xterm.css",
		"GET /addon-fit.mjs": "node_modules/@xterm/addon-fit/lib/addon-fit.mjs",
	} {
		if _, err := os.Stat(file); err != nil {
			return nil, "", "", fmt.Errorf("run this in examples/terminal, after npm ci: %w", err)
		}
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	}
	addUser := func(readOnly bool) string {
		path := "/" + rand.Text() + "/"
		mux.HandleFunc("GET "+path+"{$}", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Referrer-Policy", "no-referrer")
			http.ServeFile(w, r, "page/index.html")
		})
		mux.HandleFunc("POST "+path+"ticket", func(w http.ResponseWriter, r *http.Request) { s.serveTicket(w, r, readOnly) })
		return s.origin + path
	}
	return http.NewCrossOriginProtection().Handler(mux), addUser(false), addUser(true), nil
}

func (s site) serveTicket(w http.ResponseWriter, r *http.Request, readOnly bool) {
	ticket, err := s.getTicket(r.Context(), readOnly)
	if err != nil {
		log.Printf("get a ticket: %v", err)
		http.Error(w, "the gateway gave no ticket: see the site's log", http.StatusBadGateway)
		return
	}
	socket := "ws" + strings.TrimPrefix(s.gateway, "http") + "/terminals/socket"
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(map[string]any{"socket": socket, "ticket": ticket, "readOnly": readOnly}) // It fails only if the page has gone.
}

func (s site) getTicket(ctx context.Context, readOnly bool) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	body, err := json.Marshal(map[string]any{
		"workspace": s.workspace, "terminal": "main", "read_only": readOnly, "record": !readOnly, "origin": s.origin,
	})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.gateway+"/terminals/tickets", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var reply struct{ Ticket, Message string }
	if err := json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&reply); err != nil {
		return "", fmt.Errorf("%s: %w", response.Status, err)
	} else if response.StatusCode != http.StatusCreated {
		return "", fmt.Errorf("%s: %q", response.Status, reply.Message)
	}
	return reply.Ticket, nil
}
