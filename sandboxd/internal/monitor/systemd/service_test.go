package systemd

import (
	"strings"
	"testing"
)

func TestAStatusCannotCarryAnotherAssignment(t *testing.T) {
	if got := statusLine("bad\nREADY=1\r\x1b"); got != "STATUS=bad; READY=1  " {
		t.Errorf("got %q", got)
	}
	if got := statusLine(strings.Repeat("𝄞", 5000)); len(got) > 4000 {
		t.Errorf("a status has %d bytes", len(got))
	}
}
