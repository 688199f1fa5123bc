package doctor

import (
	"context"
	"errors"

	"github.com/sandboxd/sandboxd/client"
)

// counters asks the daemon, since opening a counter may take root.
func (h Host) counters() Finding {
	switch {
	case h.Status == nil:
		return Unknown.because("only a running daemon can tell whether instructions can be counted")
	case h.Status.InstructionCounter.Available:
		return OK.because("instructions can be counted")
	}
	return Advice.because("count_instructions is refused: %s", h.Status.InstructionCounter.Reason).
		fix("# to count instructions, judge on bare metal, or turn on the virtual machine's PMU")
}

func (h Host) daemon() Finding {
	const journal = "sudo journalctl -u sandboxd -n 20"
	switch err := h.StatusErr; {
	case h.Status != nil && h.Status.Ready:
		return OK.because("sandboxd %s answers at %s, and you may use it", h.Status.Version, h.Socket)
	case h.Status != nil:
		return Problem.because("the daemon at %s is stopping", h.Socket).fix("sudo systemctl restart sandboxd")
	case errors.Is(err, client.ErrForbidden):
		return Problem.because("you may not use the daemon at %s", h.Socket).
			fix(`sudo usermod -aG sandboxd "$USER"`, "# or the group that the daemon's configuration names; then log in again")
	case errors.Is(err, client.ErrNoDaemon) && h.unitFiles() != nil && h.Socket == client.DefaultSocket:
		return Problem.because("nothing listens at %s", h.Socket).fix("sudo systemctl start sandboxd", "# if that fails:", journal)
	case errors.Is(err, client.ErrNoDaemon):
		// A host is often examined before anything is installed on it.
		level := Problem
		if h.Socket == client.DefaultSocket {
			level = Advice
		}
		return level.because("nothing listens at %s", h.Socket).fix("sudo sandboxd --socket " + quote(h.Socket))
	case errors.Is(err, context.DeadlineExceeded):
		return Problem.because("the daemon at %s did not answer in time", h.Socket).fix(journal, "sudo systemctl restart sandboxd")
	default:
		return Problem.because("%v", err).fix("# check that "+h.Socket+" is the daemon's socket, then read its log:", journal)
	}
}
