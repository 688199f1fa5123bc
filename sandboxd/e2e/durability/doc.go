// Package durability checks, through the socket, that acknowledged work outlives
// the daemon and that records say what was judged.
package durability
