// Package client runs untrusted programs through a sandboxd daemon.
//
//	c := client.New("") // $SANDBOXD_SOCKET, or DefaultSocket
//	defer c.Close()
//
//	bin, err := c.UploadFile(ctx, "a.out")
//	...
//	res, err := c.Run(ctx, api.Run{
//		Argv:   []string{"./a.out"},
//		Files:  map[string]api.Source{"a.out": api.Stored(bin.ID).AsExecutable()},
//		Stdin:  api.Text("2 3\n"),
//		Limits: api.Limits{CPU: api.Duration(time.Second), Memory: 256 * api.MiB},
//	})
//
// [Client.Judge] builds a solution once and judges it on a problem's tests.
// [Client.Submit] and [Client.Events] do the same and show the progress.
//
// [Client.CreateWorkspace] makes a box that lasts. [Client.Exec] runs a command in
// it, and [Client.StartCommand] does so with streams, signals and a terminal.
// [Client.CopyTo] and [Client.CopyFrom] move files. [Client.StartTerminal] opens a
// terminal that outlasts its connection, and [Client.AttachTerminal] returns to it.
//
// A program that crashes or passes a limit is not an error: see [api.Result].
// An error means that there is no result. A refused request yields an
// [*api.Error] to [errors.As], and matches a sentinel such as [ErrNotFound].
//
// # Retries
//
// When the daemon answers 429 for a full queue, a call waits for at least its
// Retry-After, with jitter, and tries again for up to [DefaultBackoff].
//
// When a daemon that this client has reached before hangs up, shuts down or stops
// listening, a call that is safe to repeat tries again for up to [DefaultResume].
// That is every call but Run, RunPipeline, Delete, EraseTenant, Status, an Upload
// that cannot seek, and those that make, use or delete a workspace. A daemon that was
// never reached gives [ErrNoDaemon] at once.
//
// A context ends both. [WithBackoff], [WithResume] and [WithoutRetries] change them.
//
// The package uses the standard library alone and needs no cgo.
package client
