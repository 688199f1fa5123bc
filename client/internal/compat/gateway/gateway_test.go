package gateway

import (
	"context"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const testToken = "0123456789abcdef"

func listen(cfg Config, fronts ...Front) (*Server, error) {
	core, err := NewCore(cfg, nil)
	if err != nil {
		return nil, err
	}
	return Listen(core, fronts...)
}

func serve(t *testing.T, cfg Config, handler http.HandlerFunc) string {
	t.Helper()
	cfg.Address = "127.0.0.1:0"
	server, err := listen(cfg, Front{
		Owns: func(*http.Request) bool { return true }, Handler: handler,
		Refuse: func(w http.ResponseWriter, status int, message string) { http.Error(w, message, status) },
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- server.Serve(ctx) }()
	t.Cleanup(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return "http://" + server.Addr().String()
}

func post(t *testing.T, url string, body io.Reader, name, value string) int {
	t.Helper()
	req, _ := http.NewRequest(http.MethodPost, url, body)
	req.Close = true
	if name == "Host" {
		req.Host = value
	} else if name != "" {
		req.Header.Set(name, value)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Error(err)
		return 0
	}
	_ = resp.Body.Close()
	return resp.StatusCode
}

func TestOnlyAllowedCallersGetIn(t *testing.T) {
	cfg := Defaults()
	open := serve(t, cfg, func(http.ResponseWriter, *http.Request) {})
	cfg.Token = testToken
	locked := serve(t, cfg, func(http.ResponseWriter, *http.Request) {})
	for _, c := range []struct {
		url, name, value string
		want             int
	}{
		{open, "", "", 200}, {open, "Host", "localhost:1", 200}, {open, "Host", "[::1]:1", 200},
		{open, "Host", "localhost.example", 403}, {open, "Origin", "null", 403}, {open, "Sec-Fetch-Site", "cross-site", 403},
		{locked, "", "", 401}, {locked, TokenHeader, testToken + "x", 401}, {locked, TokenHeader, testToken, 200},
		{locked, "Authorization", testToken, 200}, {locked, "Authorization", "Bearer " + testToken, 200},
		{locked, "Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("any:"+testToken)), 200},
	} {
		if got := post(t, c.url, nil, c.name, c.value); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestOtherAddressesNeedAGoodToken(t *testing.T) {
	for address, token := range map[string]string{":0": "", "0.0.0.0:0": "", "[::]:0": "", "127.0.0.1:0": "short"} {
		cfg := Defaults()
		cfg.Address, cfg.Token = address, token
		if _, err := listen(cfg); err == nil || !strings.Contains(err.Error(), "token") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestLargeBodiesAreRefusedWithOrWithoutALength(t *testing.T) {
	cfg := Defaults()
	cfg.MaxBody = 4
	url := serve(t, cfg, func(http.ResponseWriter, *http.Request) {})
	for body, want := range map[io.Reader]int{strings.NewReader("1234"): 200, strings.NewReader("12345"): 413, io.MultiReader(strings.NewReader("12345")): 413} {
		if got := post(t, url, body, "", ""); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestRequestsWaitTheirTurn(t *testing.T) {
	cfg := Defaults()
	cfg.MaxInFlight = 1
	var inside atomic.Int64
	url := serve(t, cfg, func(w http.ResponseWriter, _ *http.Request) {
		defer inside.Add(-1)
		if inside.Add(1) > 1 {
			w.WriteHeader(http.StatusConflict)
		}
		time.Sleep(time.Millisecond)
	})
	var callers sync.WaitGroup
	for range 150 {
		callers.Go(func() {
			if got := post(t, url, strings.NewReader("x"), "", ""); got != 200 {
				t.Errorf("got %d", got)
			}
		})
	}
	callers.Wait()
}

func TestOneTokenCannotUseUpAnothersPlacesOrRate(t *testing.T) {
	cfg := Defaults()
	cfg.MaxInFlight = 2
	cfg.Tokens = []Token{{Secret: testToken + "a", Tenant: "a", Share: 4}, {Secret: testToken + "b", Tenant: "b", Rate: 1}}
	entered, leave, first := make(chan struct{}), make(chan struct{}), make(chan int)
	url := serve(t, cfg, func(w http.ResponseWriter, r *http.Request) {
		if caller := CallerOf(r.Context()); caller.Tenant("") == "a" {
			close(entered)
			<-leave
		} else if caller.Share() != 0.25 {
			w.WriteHeader(http.StatusConflict)
		}
	})
	go func() { first <- post(t, url, nil, TokenHeader, testToken+"a") }()
	<-entered
	answered := 0
	for post(t, url, nil, TokenHeader, testToken+"b") == 200 && answered < 1000 {
		answered++
	}
	close(leave)
	if got := <-first; got != 200 || answered < 2 || answered == 1000 {
		t.Errorf("one got %d, and the other had %d answers before its first refusal", got, answered)
	}
}

func TestEachAddressHasItsOwnRate(t *testing.T) {
	var r rates
	now := time.Now()
	if !r.allow("127.0.0.1:1", 1, now) || !r.allow("127.0.0.1:2", 1, now) || r.allow("127.0.0.1:3", 1, now) {
		t.Error("the burst is not two")
	}
	if !r.allow("127.0.0.2:1", 1, now) || !r.allow("127.0.0.1:1", 1, now.Add(time.Second)) {
		t.Error("another address, or a later request, was refused")
	}
}

func TestAHijackedConnectionGivesBackItsPlace(t *testing.T) {
	track := limitConnections(1)
	for range 2 {
		conn, _ := net.Pipe()
		track(conn, http.StateNew)
		if err := conn.SetDeadline(time.Time{}); err != nil {
			t.Fatalf("the connection was turned away: %v", err)
		}
		track(conn, http.StateHijacked)
	}
}
