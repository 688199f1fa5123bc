package judge0

import (
	"math"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// The numeric attributes of a submission, as indexes into settings.
const (
	cpuTime = iota
	extraTime
	wallTime
	memory
	stack
	processes
	fileSize
	runs
	settingCount
)

// maxWallSeconds bounds one run. All the runs of a submission may take twice as long.
const maxWallSeconds = 150

// settings are in Judge0's units: seconds and KiB.
type settings [settingCount]float64

// bound is the range and the default of one setting.
type bound struct {
	name               string
	least, usual, most float64
}

// bounds has Judge0's defaults, and maximums no higher than the daemon's.
func bounds(daemon api.Limits) [settingCount]bound {
	kib := func(s api.Size) float64 { return float64(s / api.KiB) }
	all := [settingCount]bound{
		cpuTime:   {"cpu_time_limit", 0.001, 5, min(60, daemon.CPU.Std().Seconds())},
		extraTime: {"cpu_extra_time", 0, 1, 5},
		wallTime:  {"wall_time_limit", 0.001, 10, min(maxWallSeconds, daemon.Wall.Std().Seconds())},
		memory:    {"memory_limit", 2048, 128000, kib(min(2*api.GiB, daemon.Memory))},
		stack:     {"stack_limit", 64, 64000, kib(min(2*api.GiB, daemon.Stack))},
		processes: {"max_processes_and_or_threads", 1, 60, float64(min(512, daemon.Processes))},
		fileSize:  {"max_file_size", 0, 1024, kib(min(4*api.MiB, daemon.Output, daemon.Disk))},
		runs:      {"number_of_runs", 1, 1, 20},
	}
	for i := range all {
		all[i].usual = min(all[i].usual, all[i].most)
	}
	return all
}

// The attributes that are switches, as indexes into switches. The limits always cover
// all processes together, so the first two change nothing. The last can only be false.
const (
	perProcessTime = iota
	perProcessMemory
	network
	switchCount
)

type switches [switchCount]bool

func switchNames() [switchCount]string {
	return [...]string{"enable_per_process_and_thread_time_limit", "enable_per_process_and_thread_memory_limit", "enable_network"}
}

func seconds(s float64) api.Duration { return api.Duration(math.Round(s * float64(time.Second))) }

func (s settings) limits() api.Limits {
	size := func(kib float64) api.Size { return max(api.Size(kib*1024), 1) }
	return api.Limits{
		CPU: seconds(s[cpuTime]), Wall: seconds(s[wallTime]),
		Memory: size(s[memory]), Stack: size(s[stack]), Processes: int(s[processes]),
		Output: size(s[fileSize]), Disk: size(s[fileSize]),
	}
}
