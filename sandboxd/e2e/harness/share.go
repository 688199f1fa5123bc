package harness

import (
	"fmt"
	"os"
	"testing"
)

// Share runs a package's tests with one default daemon in *shared, and returns
// the exit status for TestMain. If they fail, it shows the daemon's log.
func Share(m *testing.M, shared **Daemon) int { return ShareWith(m, shared, "") }

// ShareWith is Share for a daemon with the given TOML configuration.
func ShareWith(m *testing.M, shared **Daemon, config string) int {
	d, err := Launch(config)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	*shared = d
	code := m.Run()
	if code != 0 {
		fmt.Fprintf(os.Stderr, "the shared daemon's log ends with:\n%s", d.Log())
	}
	if err := d.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}
