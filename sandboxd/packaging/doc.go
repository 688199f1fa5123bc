// Package packaging holds the scripts behind "make install" and "make deb", and
// the tests of them that need no root and change nothing on the host.
// sandboxd/e2e/install tests the installed package, in the guest.
package packaging
