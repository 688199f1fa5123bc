package egress

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

const (
	maxHeadBytes = 16 << 10
	headTimeout  = 10 * time.Second
	// maxHostBytes bounds the program's text in a report. No real name is longer.
	maxHostBytes = 255
	// A refused program gets this long, and this many more bytes, to finish its request.
	lingerTimeout  = time.Second
	maxLingerBytes = 256 << 10
)

// serveHTTP serves one CONNECT, or one request for an http:// URL. Only the head is
// parsed: all that follows goes to the one destination that the head named.
func (p *Proxy) serveHTTP(box *net.TCPConn) {
	_ = box.SetReadDeadline(time.Now().Add(headTimeout))
	limited := &io.LimitedReader{R: paced{box, p}, N: maxHeadBytes}
	in := bufio.NewReader(limited)
	if _, err := in.Peek(1); err != nil {
		return // It asked for nothing.
	}
	request, err := http.ReadRequest(in)
	if p.life.Err() != nil {
		return // Close cut the head short.
	}
	if err != nil || request.Method != http.MethodConnect && (request.URL.Scheme != "http" || request.URL.Host == "") {
		p.meter.record(api.NetworkAttempt{Reason: reasonMalformed})
		p.refuse(box, failure{http.StatusBadRequest, fmt.Sprintf(
			"%s: want CONNECT or an http:// URL, in a head of at most %d bytes", reasonMalformed, maxHeadBytes)})
		return
	}
	limited.N = math.MaxInt64
	_ = box.SetReadDeadline(time.Time{})

	host, port := request.URL.Hostname(), request.URL.Port()
	if request.Method != http.MethodConnect {
		port = cmp.Or(port, "80")
	}
	// Check the allowlist before resolving, since a DNS query could itself carry data off the host.
	to, err := config.ParseDestination(net.JoinHostPort(host, port))
	if err != nil || !slices.Contains(p.list.Allow, to) {
		p.meter.record(unlisted(host, port))
		p.refuse(box, failure{http.StatusForbidden, reasonNotListed})
		return
	}
	t, failed := p.connect(to)
	switch {
	case failed != nil:
		p.refuse(box, *failed)
	case request.Method == http.MethodConnect:
		_, _ = io.WriteString(box, "HTTP/1.1 200 Connection established\r\n\r\n") // The relay notices a failure.
		t.relay(box, in)
	default:
		t.relay(box, io.MultiReader(originHead(request), in))
	}
}

func unlisted(host, port string) api.NetworkAttempt {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		number = 0
	}
	// Clone it, so that the report does not keep the whole request line in memory.
	host = strings.Clone(strings.ToValidUTF8(host[:min(len(host), maxHostBytes)], "?"))
	return api.NetworkAttempt{Host: host, Port: int(number), Reason: reasonNotListed}
}

// originHead rewrites a request's head for its server. It asks the server to
// close, since the program's next request may be meant for another.
func originHead(r *http.Request) io.Reader {
	for _, name := range []string{"Host", "Proxy-Connection", "Proxy-Authorization", "Keep-Alive", "Upgrade"} {
		r.Header.Del(name)
	}
	r.Header.Set("Connection", "close")
	if len(r.TransferEncoding) > 0 { // The parser took it out, and the body passes as it is.
		r.Header.Set("Transfer-Encoding", "chunked")
	}
	head := new(bytes.Buffer)
	fmt.Fprintf(head, "%s %s %s\r\nHost: %s\r\n", r.Method, r.URL.RequestURI(), r.Proto, r.URL.Host)
	_ = r.Header.Write(head) // A buffer takes everything.
	head.WriteString("\r\n")
	return head
}

func (p *Proxy) refuse(box *net.TCPConn, f failure) {
	_ = box.SetDeadline(time.Now().Add(lingerTimeout))
	body := "sandboxd: " + f.reason + "\n"
	_, _ = fmt.Fprintf(box, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		f.status, http.StatusText(f.status), len(body), body)
	// Closing with input unread would reset the connection, and lose the reply.
	_ = box.CloseWrite()
	_, _ = io.CopyN(io.Discard, paced{box, p}, maxLingerBytes)
}
