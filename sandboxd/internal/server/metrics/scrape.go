package metrics

import (
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sandboxd/sandboxd/client/api"
)

// Sources are read at each scrape. One that fails leaves its metrics out, since a zero would
// be wrong. Every field is required.
type Sources struct {
	Status func() api.HostStatus
	// Stored sums the files in the store.
	Stored func() (Stored, error)
	// Records is the size of the records, and DiskFree the room left beside them.
	Records, DiskFree func() (api.Size, error)
}

// Stored is what the file store holds.
type Stored struct {
	Files int
	Size  api.Size
}

// Handler serves the counters and the sources, from a registry of its own.
func (m *Metrics) Handler(sources Sources) http.Handler {
	// The gauges go first, because asking the monitor for them also brings its latest timings.
	first, second := prometheus.NewRegistry(), prometheus.NewRegistry()
	second.MustRegister(m.counters...)
	first.MustRegister(gauges(sources), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "sandboxd"}))
	// A compressor would cost a megabyte to save a few kilobytes on a local socket.
	return promhttp.HandlerFor(prometheus.Gatherers{first, second}, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, DisableCompression: true})
}

// gauges reads each source once per scrape, so that its numbers agree with each other.
type gauges Sources

// Describe sends nothing, so that registering does not read the sources.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	labelled := func(name, help string, value float64, labels prometheus.Labels) {
		desc := prometheus.NewDesc(prefix+name, help, nil, labels)
		metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
	count := func(name, help string, n int) { labelled(name, help, float64(n), nil) }
	size := func(name, help string, n api.Size) { labelled(name, help, float64(n), nil) }

	s, ready := g.Status(), 0
	if s.Ready {
		ready = 1
	}
	labelled("build_info", "Always 1; the labels describe the daemon.", 1,
		prometheus.Labels{"version": s.Version, "go_version": runtime.Version(), "cgroup": s.Cgroup})
	count("ready", "1 while the daemon takes work, 0 while it drains.", ready)
	const depth = "Runs and submissions that have not started."
	labelled("queue_depth", depth, float64(s.Queue.Live), prometheus.Labels{"priority": string(api.PriorityLive)})
	labelled("queue_depth", depth, float64(s.Queue.Batch), prometheus.Labels{"priority": string(api.PriorityBatch)})
	count("queue_tenants", "Tenants with work waiting or running.", len(s.Queue.Tenants)+s.Queue.MoreTenants)
	count("cores", "Cores that runs can lease.", s.Cores.Total)
	count("cores_busy", "Cores that are leased, or borrowed by workspaces.", s.Cores.Busy)
	size("memory_budget_bytes", "The most memory that running work may be promised.", s.Memory.Budget)
	size("memory_admitted_bytes", "The memory that running work has been promised.", s.Memory.Admitted)
	count("workspaces", "Workspaces that exist or are being made.", s.Workspaces.Count)
	count("workspaces_running", "Workspaces that run or are starting.", s.Workspaces.Running)
	count("workspace_cpus", "CPUs that workspaces share.", len(s.Workspaces.CPUs))
	size("workspace_memory_bytes", "The memory that workspaces have taken from the budget.", s.Workspaces.Memory)
	size("workspace_memory_max_bytes", "The most memory that workspaces may take from the budget.", s.Workspaces.MaxMemory)
	count("boxes_ready", "Boxes that are built and wait for a run.", s.Boxes.Ready)
	count("boxes_active", "Boxes in use or being torn down.", s.Boxes.Active)
	count("uids_leased", "UIDs held by runs and submissions.", s.Boxes.LeasedUIDs)
	count("cgroups_dying", "Cgroups that are removed but not yet freed by the kernel.", s.Boxes.DyingCgroups)
	count("goroutines", "Goroutines in the daemon.", runtime.NumGoroutine())
	if stored, err := g.Stored(); err == nil {
		count("store_files", "Files in the store.", stored.Files)
		size("store_bytes", "Size of the files in the store.", stored.Size)
	}
	if n, err := g.Records(); err == nil {
		size("records_bytes", "Size of the records of submissions.", n)
	}
	if n, err := g.DiskFree(); err == nil {
		size("disk_free_bytes", "Free space on the state directory's file system.", n)
	}
}
