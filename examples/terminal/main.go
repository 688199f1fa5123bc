// Command terminal stands for a course's web site that shows a student a workspace's
// terminal. It keeps the gateway's token to itself, and gives its page only tickets.
//
//	npm ci --omit=dev
//	go run . -token-file course.token -workspace ID
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

func main() {
	var s site
	listen := flag.String("listen", "127.0.0.1:8080", "the `address` and port")
	tokenFile := flag.String("token-file", "", "a `file` with the secret of a gateway token that has terminals = true")
	flag.StringVar(&s.gateway, "gateway", "http://127.0.0.1:2358", "the gateway's `URL`, for both this server and the browser")
	flag.StringVar(&s.workspace, "workspace", "", "the `id` of a workspace of the token's tenant")
	flag.Parse()
	if *tokenFile == "" || s.workspace == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	token, err := os.ReadFile(*tokenFile)
	if err != nil {
		log.Fatal(err)
	}
	s.token = strings.TrimSpace(string(token))
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	s.origin = "http://" + listener.Addr().String()
	handler, student, watcher, err := s.handler()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("student: %s\nwatcher: %s\n", student, watcher)
	log.Fatal((&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}).Serve(listener))
}
