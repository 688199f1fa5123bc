package api

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestSizesAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]Size{
		"256MiB": 256 * MiB, "256m": 256 * MiB, "256M": 256 * MiB, "256Mi": 256 * MiB, "256 MiB": 256 * MiB,
		"1.5g": 1536 * MiB, ".5k": 512, "010k": 10 * KiB, "4096B": 4096, "2TiB": 2 * TiB, "0B": 0, "0.1B": 1,
		"9223372036854775807B": math.MaxInt64,
	} {
		if got, err := ParseSize(text); err != nil || got != want {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestDoubtfulSizesAreRefusedWithAdvice(t *testing.T) {
	for text, want := range map[string]string{
		"256": "256MiB", "256MB": "256MiB", "1gb": "1GiB", "1e3": "unknown unit", "1/2m": "unknown unit",
		"": "not a size", "m": "not a size", "-1m": "not a size", "1.2.3m": "not a size", ".m": "not a size",
		"8388608t": "too large", strings.Repeat("9", 1<<20) + "m": "not a size",
	} {
		if got, err := ParseSize(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseSize(%.20q) = %d, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestSizePrintsInTheLargestUnit(t *testing.T) {
	for size, want := range map[Size]string{
		0: "0B", 1023: "1023B", KiB: "1KiB", 1536: "1.5KiB", MiB - 1: "1MiB", 256 * MiB: "256MiB",
		-2 * GiB: "-2GiB", 2048 * TiB: "2048TiB",
	} {
		if got := size.String(); got != want {
			t.Errorf("%d prints as %s, want %s", size, got, want)
		}
	}
}

func TestPrintedSizesParseToNearlyTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := Size(rapid.Int64Range(0, 1<<60).Draw(t, "size"))
		got, err := ParseSize(size.String())
		if err != nil || max(got-size, size-got) > size/19 {
			t.Fatalf("%d printed as %s, which parses to %d, %v", size, size, got, err)
		}
	})
}

func TestDurationsNeedAUnit(t *testing.T) {
	for text, want := range map[string]string{
		"1.5s": "1.5s", "500 ms": "500ms", "1m30s": "1m30s",
		"2": "write 2s or 2ms", "-1s": "not a duration", "": "not a duration", "1x": "not a duration",
		"9999999999h": "not a duration",
	} {
		d, err := ParseDuration(text)
		if got := fmt.Sprint(d, err); !strings.Contains(got, want) {
			t.Errorf("ParseDuration(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestDurationsCrossJSONToTheMicrosecond(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := Duration(rapid.Int64Range(0, 1e12).Draw(t, "microseconds")) * Duration(time.Microsecond)
		if got := throughJSON(t, sent); got != sent {
			t.Fatalf("%v became %v", sent, got)
		}
	})
}

func TestUnusableMillisecondsAreRefused(t *testing.T) {
	for _, text := range []string{`"1s"`, `1e300`, `1e-30`, `true`} {
		var d Duration
		if err := json.Unmarshal([]byte(text), &d); err == nil {
			t.Errorf("%s was read as %v", text, d)
		}
	}
}

func TestAnyBytesCrossJSONUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := rapid.SliceOf(rapid.Byte()).Draw(t, "content")
		if got := throughJSON(t, Bytes(sent)); got.IsZero() || !bytes.Equal(got.Inline(), sent) {
			t.Fatalf("%q became %+v", sent, got)
		}
	})
}

func throughJSON[T any](t *rapid.T, sent T) (got T) {
	data, err := json.Marshal(sent)
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err != nil {
		t.Fatal(err)
	}
	return got
}
