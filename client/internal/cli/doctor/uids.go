package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// The daemon's built-in range. An end-to-end test holds the two together.
const (
	defaultFirstUID = 1_900_000_000
	defaultUIDCount = 1 << 20
)

const maxClashesShown = 3

// span is a range of ids, and who has it.
type span struct {
	first, count uint64
	owner        string
}

func (s span) end() uint64 { return s.first + s.count }

func (s span) overlaps(other span) bool {
	return other.count > 0 && s.first < other.end() && other.first < s.end()
}

func (s span) String() string { return fmt.Sprintf("%d-%d (%s)", s.first, s.end()-1, s.owner) }

func (h Host) uids() Finding {
	config := cmp.Or(h.Config, DefaultConfig)
	ours, finding := h.boxRange(config)
	if finding != nil {
		return *finding
	}
	taken, err := h.takenIDs()
	var clashes []string
	for _, other := range taken {
		if ours.overlaps(other) && !slices.Contains(clashes, other.owner) {
			clashes = append(clashes, other.owner)
		}
	}
	if n := len(clashes); n > maxClashesShown {
		clashes = append(clashes[:maxClashesShown], fmt.Sprintf("%d more", n-maxClashesShown))
	}
	switch {
	case clashes != nil:
		fix := "# under [boxes] in " + config + ", choose a first_uid and a smaller uid_count that nothing else uses"
		if first, ok := freeRange(taken, ours.count); ok {
			fix = fmt.Sprintf("# set first_uid = %d under [boxes] in %s", first, config)
		}
		return Problem.because("boxes lease %v, which overlaps %s", ours, strings.Join(clashes, ", ")).
			fix(fix, "sudo systemctl restart sandboxd")
	case err != nil:
		return unreadable(err)
	}
	return OK.because("%v is clear of passwd, group, subuid and subgid", ours)
}

// boxRange returns the ids that boxes lease, or a finding that says why it cannot.
func (h Host) boxRange(config string) (span, *Finding) {
	if h.Status != nil && h.Status.UIDs.Count > 0 {
		return span{uint64(h.Status.UIDs.First), uint64(h.Status.UIDs.Count), "from the daemon"}, nil
	}
	text, err := h.read(config)
	if err != nil && !absent(err) {
		return span{}, new(unreadable(err))
	}
	var file struct {
		Boxes struct {
			First uint32 `toml:"first_uid"`
			Count uint32 `toml:"uid_count"`
		} `toml:"boxes"`
	}
	if err := toml.Unmarshal([]byte(text), &file); err != nil {
		return span{}, new(Problem.because("parse %s: %v", config, err).
			fix("# correct the line that this names:", "sudo sandboxd --check-config --config "+quote(config)))
	}
	source := "the default"
	if file.Boxes.First != 0 || file.Boxes.Count != 0 {
		source = "from " + config
	}
	return span{uint64(cmp.Or(file.Boxes.First, defaultFirstUID)), uint64(cmp.Or(file.Boxes.Count, defaultUIDCount)), source}, nil
}

// takenIDs lists the ids in the host's files. With an error, it still lists those that it could read.
func (h Host) takenIDs() (taken []span, failure error) {
	for _, table := range []struct {
		path string
		// ids are the columns that hold one. If ranged, the next holds a count.
		ids    []int
		ranged bool
	}{
		{"/etc/passwd", []int{2, 3}, false},
		{"/etc/group", []int{2}, false},
		{"/etc/subuid", []int{1}, true},
		{"/etc/subgid", []int{1}, true},
	} {
		text, err := h.read(table.path)
		if err != nil && !absent(err) {
			failure = err
		}
		for line := range strings.Lines(text) {
			fields := strings.Split(strings.TrimSpace(line), ":")
			if strings.HasPrefix(fields[0], "#") {
				continue
			}
			for _, column := range table.ids {
				first, ok := number(fields, column)
				count := uint64(1)
				if table.ranged {
					count, _ = number(fields, column+1)
				}
				if ok {
					taken = append(taken, span{first, count, fields[0] + " in " + table.path})
				}
			}
		}
	}
	return taken, failure
}

func number(fields []string, column int) (uint64, bool) {
	if column >= len(fields) {
		return 0, false
	}
	n, err := strconv.ParseUint(fields[column], 10, 63)
	return n, err == nil
}

// freeRange finds count unused ids from the default upwards, and below 2^31.
func freeRange(taken []span, count uint64) (first uint64, ok bool) {
	free := span{first: defaultFirstUID, count: count}
	for _, other := range slices.SortedFunc(slices.Values(taken), func(a, b span) int { return cmp.Compare(a.first, b.first) }) {
		if free.overlaps(other) {
			free.first = other.end()
		}
	}
	return free.first, free.first < 1<<31 && free.end() <= 1<<31
}
