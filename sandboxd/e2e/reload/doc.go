// Package reload tests that languages and seccomp profiles change under a running daemon.
package reload
