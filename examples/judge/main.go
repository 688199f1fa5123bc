// Command judge is a complete judge for a folder of N.in and N.ans files.
//
//	judge cpp solution.cpp tests/
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: judge LANGUAGE SOURCE TESTS")
	}
	language, source, dir := os.Args[1], os.Args[2], os.Args[3]
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	c := client.New("") // $SANDBOXD_SOCKET, or the default socket
	upload := func(path string) api.Source { return api.Stored(must(c.UploadFile(ctx, path)).ID) }

	problem := api.Problem{Limits: api.Limits{CPU: api.Duration(time.Second), Memory: 256 * api.MiB}}
	for _, file := range must(os.ReadDir(dir)) {
		if name, ok := strings.CutSuffix(file.Name(), ".in"); ok {
			path := filepath.Join(dir, name)
			problem.Tests = append(problem.Tests, api.Test{Name: name, Input: upload(path + ".in"), Answer: upload(path + ".ans")})
		}
	}
	files := map[string]api.Source{filepath.Base(source): upload(source)}
	report := must(c.Judge(ctx, api.Submission{Language: language, Files: files, Problem: problem}))

	if report.Verdict == api.VerdictCompileError {
		fmt.Printf("%q\n", report.Compile.Stderr) // %q: the contestant chose these bytes
	}
	for _, test := range report.Tests {
		fmt.Printf("%-12s %-14s %6d ms  %q\n", test.Name, test.Verdict, test.Usage.CPU.Std().Milliseconds(), test.Message)
	}
	fmt.Printf("%s: %d of %d tests passed\n", report.Verdict, report.Passed, report.Total)
	if report.Verdict != api.VerdictAccepted {
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
