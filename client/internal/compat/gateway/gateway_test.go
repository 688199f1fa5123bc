package gateway

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

const testToken = "0123456789abcdef"

func serve(t *testing.T, cfg Config, handler http.HandlerFunc) string {
	t.Helper()
	cfg.Address = "127.0.0.1:0"
	server, err := Listen(cfg, Front{Prefix: "/", Handler: handler, Refuse: func(w http.ResponseWriter, status int, message string) { http.Error(w, message, status) }})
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
		if _, err := Listen(cfg); err == nil || !strings.Contains(err.Error(), "token") {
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

func TestRequestsInFlightAreBounded(t *testing.T) {
	cfg := Defaults()
	cfg.MaxInFlight = 1
	entered, leave, first := make(chan struct{}), make(chan struct{}), make(chan int)
	url := serve(t, cfg, func(http.ResponseWriter, *http.Request) { close(entered); <-leave })
	go func() { first <- post(t, url, nil, "", "") }()
	<-entered
	second := post(t, url, nil, "", "")
	close(leave)
	if got := <-first; got != 200 || second != 503 {
		t.Errorf("got %d and %d", got, second)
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
