// Package api holds the types that travel between sandboxd and its clients as
// JSON, and the bounds that the daemon puts on them.
//
//	run := api.Run{
//		Argv:   []string{"./a.out"},
//		Files:  map[string]api.Source{"a.out": api.Stored(id).AsExecutable()},
//		Stdin:  api.Text("2 3\n"),
//		Limits: api.Limits{CPU: api.Duration(time.Second), Memory: 256 * api.MiB},
//	}
//
// The package uses the standard library alone.
package api
