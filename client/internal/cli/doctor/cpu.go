package doctor

import (
	"slices"
	"strings"
)

const cpuDir = "/sys/devices/system/cpu"

// virtual reports whether there are signs of a hypervisor.
func (h Host) virtual() bool {
	info, _ := h.read("/proc/cpuinfo") // What cannot be read shows no sign.
	if slices.Contains(strings.Fields(info), "hypervisor") {
		return true
	}
	// Only x86 has that flag.
	vendor, _ := h.read("/sys/class/dmi/id/sys_vendor")
	product, _ := h.read("/sys/class/dmi/id/product_name")
	return h.exists("/sys/hypervisor/type") || vendor == "QEMU" ||
		vendor == "Amazon EC2" && !strings.Contains(product, "metal") ||
		strings.Contains(product, "Virtual") || product == "Google Compute Engine"
}

// hidden is the finding for a setting of the processor that the kernel does not show.
func (h Host) hidden(what string) Finding {
	if h.virtual() {
		return Unknown.because("a virtual machine cannot see %s; check the machine that hosts it", what)
	}
	return Unknown.because("the kernel does not show %s; check the firmware's settings", what)
}

func (h Host) smt() Finding {
	active, err := h.read(cpuDir + "/smt/active")
	switch {
	case err != nil && !absent(err):
		return unreadable(err)
	case active == "1":
		return Advice.because("cores have sibling threads. Runs lease whole cores, but another process on a sibling slows them").
			fix(setFile("smt", cpuDir+"/smt/control", "off")...)
	case err != nil || h.virtual():
		return h.hidden("whether its CPUs share cores")
	}
	return OK.because("one thread to a core")
}

func (h Host) governor() Finding {
	const pattern = cpuDir + "/cpufreq/policy*/scaling_governor"
	var others []string
	seen := false
	for _, path := range h.glob(pattern) {
		name, err := h.read(path)
		if err != nil {
			continue // The policy of an offline CPU refuses to be read.
		}
		seen = true
		if name != "performance" && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	switch {
	case !seen:
		return h.hidden("how the clock speed is set")
	case others != nil:
		return Advice.because("under %s, a run's speed can depend on how busy its core was before", strings.Join(others, " and ")).
			fix(setFile("governor", pattern, "performance")...)
	}
	return OK.because("performance on every CPU")
}

func (h Host) turbo() Finding {
	// The first that exists decides: intel_pstate has its own switch, with the opposite sense.
	for _, control := range []struct{ pattern, off string }{
		{cpuDir + "/intel_pstate/no_turbo", "1"},
		{cpuDir + "/cpufreq/boost", "0"},
		{cpuDir + "/cpufreq/policy*/boost", "0"},
	} {
		seen := false
		for _, path := range h.glob(control.pattern) {
			value, err := h.read(path)
			if err == nil && value != control.off {
				return Advice.because("on, so a run's speed depends on heat and on how many cores are busy").
					fix(setFile("turbo", control.pattern, control.off)...)
			}
			seen = seen || err == nil
		}
		if seen {
			return OK.because("off")
		}
	}
	return h.hidden("whether the clock is boosted")
}
