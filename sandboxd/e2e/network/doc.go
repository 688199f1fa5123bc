// Package network tests the networks of runs through the socket. Every server
// that it names is one that it starts on loopback.
package network
