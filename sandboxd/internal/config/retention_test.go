package config

import (
	"strings"
	"testing"
	"time"
)

func TestEveryRetentionKeyTakesEffect(t *testing.T) {
	got := mustParse(t, `[retention]
interval = "1s"
grace = "2m"
reserve = "3B"
records_age = "4d"
records_size = "5B"
record_files_size = "6B"
files_age = "7h"
files_size = "8B"
builds_age = "9d"
builds_size = "10B"
`).Retention
	want := Retention{
		Interval: time.Second, Grace: 2 * time.Minute, Reserve: 3, RecordFilesSize: 6,
		RecordsAge: 4 * day, RecordsSize: 5, FilesAge: 7 * time.Hour, FilesSize: 8, BuildsAge: 9 * day, BuildsSize: 10,
	}
	if got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestARetentionValueThatCouldDropEverythingIsRefused(t *testing.T) {
	for _, line := range []string{
		`records_age = "0d"`, `records_age = "-1d"`, `records_age = "999999d"`, `records_age = "1.5d"`,
		`records_age = 30`, `records_size = "0B"`, `grace = "0s"`, `interval = "1ms"`,
	} {
		key, _, _ := strings.Cut(line, " ")
		_, err := parse("c.toml", []byte("[retention]\n"+line))
		if err == nil || !strings.HasPrefix(err.Error(), "c.toml:2: retention."+key+": ") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
