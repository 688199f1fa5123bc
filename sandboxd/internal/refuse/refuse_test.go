package refuse

import (
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestAMovedRefusalKeepsItsCodeAndReason(t *testing.T) {
	inner := TooLarge(Key("files", "a: b"), "has %d%% too much", 5)
	for field, got := range map[string]*api.Error{
		`files["a: b"]`:         Below("", inner),
		`runs[1].files["a: b"]`: Below(Index("runs", 1), inner),
		"answer":                Move("answer", inner),
		"image":                 Below("image", Request(api.CodeTooLarge, "has 5%% too much")),
	} {
		if want := (api.Error{Code: api.CodeTooLarge, Field: field, Message: field + ": has 5% too much"}); *got != want {
			t.Errorf("got %+v, want %+v", *got, want)
		}
	}
	if Below("runs", nil) != nil || Move("runs", nil) != nil {
		t.Error("moving no refusal made one")
	}
}

func TestAClientsKeyIsQuotedAndCut(t *testing.T) {
	if got := Key("env", "\x1b"+strings.Repeat("x", 1000)); len(got) > 100 || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}
