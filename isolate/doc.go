// Package isolate runs one untrusted program in a box that was built ahead and
// is used once. It needs root and cgo, but no daemon.
//
//	pool, err := isolate.NewPool(isolate.Config{Cgroups: tree, UIDs: uids})
//	kind := isolate.Kind{Root: root, Filter: filter}
//	err = pool.Keep(kind) // optional: build boxes of this kind ahead
//	box, err := pool.Take(ctx, kind)
//	defer box.Close()
//	result, err := box.Run(ctx, isolate.Spec{Argv: argv, Limits: limits})
//
// These processes take part:
//
//	caller    Root, in the host's namespaces. It makes the cgroup, places the
//	  |       files, takes the output, and watches CPU time and memory.
//	template  Root, one for each Pool. It is the caller's binary, sealed and
//	  |       executed again; a C constructor takes over before Go starts.
//	init      Root, one for each box, PID 1 of new PID, mount, IPC and UTS
//	  |       namespaces, in a network namespace with no interface up. It stays
//	  |       outside the box's cgroup and is hidden in the box's /proc. It keeps
//	  |       the wall clock and holds the seccomp listener.
//	program   A leased UID with no capabilities, under no_new_privs and seccomp,
//	          in the box's cgroup and a cgroup namespace rooted there. Its
//	          process is made ahead too, and sleeps until Run.
//
// The program's UID and GID have the name rootfs.User, unless the root is assembled.
//
// A Kind with Loopback has lo up, in a network namespace that is never reused.
//
// A Kind whose Root comes from rootfs.Assemble has that root's mounts and no
// others: no /box of its own, no disk cap, no Files and no Open.
//
// The template and each init have a SOCK_SEQPACKET pair with the caller and exit
// when it closes, so a caller that dies leaves no process or mount behind.
package isolate
