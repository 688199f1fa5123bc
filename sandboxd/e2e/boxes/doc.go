// Package boxes tests numbered boxes through a real daemon, as root and as ordinary users.
package boxes
