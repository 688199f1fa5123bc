package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// numbers returns several scrollbacks of lines that all differ.
func numbers() (text []byte) {
	for i := 0; len(text) < 4*api.ScrollbackBytes; i++ {
		text = fmt.Appendln(text, i)
	}
	return text
}

func writeAndClose(ctx context.Context, o *output, text []byte) {
	o.write(ctx, text)
	o.close(api.CommandResult{})
}

func readAll(r *reader, pause time.Duration) (text []byte, _ error) {
	for ; ; time.Sleep(pause) {
		event, err := r.next()
		if err != nil || event.Result != nil {
			return text, err
		}
		text = append(text, event.Output...)
	}
}

func wantDropped(t *testing.T, r *reader) {
	t.Helper()
	if text, err := readAll(r, 0); len(text) > 0 || !errors.As(err, new(*api.Error)) {
		t.Errorf("got %d bytes and %v", len(text), err)
	}
}

func TestASlowViewerLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, text := newOutput(api.TerminalSize{}), numbers()
		r := must(o.newReader())
		go writeAndClose(t.Context(), o, text)
		if got, err := readAll(r, lonePatience-time.Second); err != nil || !bytes.Equal(got, text) {
			t.Errorf("got %d of %d bytes, and %v", len(got), len(text), err)
		}
	})
}

func TestAStalledViewerHoldsUpNobodyForLongAndIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, text, began := newOutput(api.TerminalSize{}), numbers(), time.Now()
		stalled, other := must(o.newReader()), must(o.newReader())
		go writeAndClose(t.Context(), o, text)
		if got, err := readAll(other, 0); err != nil || !bytes.Equal(got, text) || time.Since(began) != sharedPatience {
			t.Errorf("got %d of %d bytes, and %v, in %v", len(got), len(text), err, time.Since(began))
		}
		wantDropped(t, stalled)
	})
}

func TestAStalledViewerHoldsUpNeitherTheProgramForEverNorAHangUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for hangUp, want := range map[time.Duration]time.Duration{time.Hour: lonePatience, time.Second: time.Second} {
			ctx, cancel := context.WithTimeout(t.Context(), hangUp)
			o, began := newOutput(api.TerminalSize{}), time.Now()
			stalled := must(o.newReader())
			if writeAndClose(ctx, o, numbers()); time.Since(began) != want {
				t.Errorf("it took %v, not %v", time.Since(began), want)
			}
			wantDropped(t, stalled)
			cancel()
		}
	})
}

func TestTheScrollbackIsBoundedAndStartsAtALine(t *testing.T) {
	o, text := newOutput(api.TerminalSize{}), numbers()
	writeAndClose(t.Context(), o, text)
	got := must(readAll(must(o.newReader()), 0))
	if missing := api.ScrollbackBytes - len(got); missing < 0 || missing > 10 || !bytes.HasSuffix(text, append([]byte("\n"), got...)) {
		t.Errorf("got %d bytes, from %.20q", len(got), got)
	}
}

func TestTheScrollbackAsksNothingAgain(t *testing.T) {
	const shown = "\x1b[1;31mé\xff\x1b]0;title?\a\x1b[?1049h\x1b[2 q\x1b[u"
	const asked = "\x1b[c\x1b[>c\x1b[6n\x1b]11;?\a\x1b]4;1;?\x1b\\\x1b[?2026$p\x1bP+q544e\x1b\\\x1b[>q\x1b[?u\x1b[18t"
	if got := string(scrollback([]byte(shown+asked+shown), false)); got != shown+shown {
		t.Errorf("got %q", got)
	}
}
