package language

import (
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestHeapLeavesRoomThatNoAllowanceGives(t *testing.T) {
	c, err := loadOne(t, minimal+`[run]
argv = ["{heap_mb}", "{garbage_kb}", "{memory_mb}"]
heap_reserve = "32MiB"
heap_reserve_share = 0.0625
garbage_share = 0.125
max_garbage = "64MiB"`)
	must(t, err)
	l, _ := c.Find("X")
	for _, test := range []struct {
		memory, total api.Size
		want          string
	}{
		{256, 320, "256 32768 256"},
		{256, 256, "208 26624 256"},
		{1024, 1088, "988 65536 1024"},
		{16, 16, "4 512 16"},
	} {
		argv, _ := l.Command(l.Run.Step, Values{Memory: test.memory * api.MiB, Total: test.total * api.MiB})
		if got := strings.Join(argv, " "); got != test.want {
			t.Errorf("%d of %d MiB: got %s, want %s", test.memory, test.total, got, test.want)
		}
	}
}

func TestHeapSharesAreFractions(t *testing.T) {
	for _, line := range []string{"heap_reserve_share = 2", "garbage_share = -0.1", "garbage_share = nan"} {
		if _, err := loadOne(t, minimal+"run.argv = ['a']\nrun."+line); err == nil || !strings.Contains(err.Error(), "from 0 to 1") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
