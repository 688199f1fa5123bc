package submissions

import (
	"sync"
	"unsafe"

	"github.com/sandboxd/sandboxd/client/api"
)

// Archive remembers final reports. It is safe for concurrent use.
type Archive interface {
	Put(api.Report)
	Get(id string) (api.Report, bool)
}

// Memory is an Archive that forgets the oldest reports to stay within its bounds.
// It always keeps the newest.
type Memory struct {
	maxCount int
	maxBytes api.Size

	mu      sync.Mutex
	reports map[string]*api.Report
	oldest  []string
	bytes   api.Size
}

// NewMemory returns an empty archive for that many reports and bytes.
func NewMemory(count int, bytes api.Size) *Memory {
	return &Memory{maxCount: count, maxBytes: bytes, reports: map[string]*api.Report{}}
}

// Put remembers a report, whose id must be new.
func (m *Memory) Put(report api.Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reports[report.ID] = &report
	m.oldest = append(m.oldest, report.ID)
	m.bytes += weigh(&report)
	for len(m.oldest) > 1 && (len(m.oldest) > m.maxCount || m.bytes > m.maxBytes) {
		m.bytes -= weigh(m.reports[m.oldest[0]])
		delete(m.reports, m.oldest[0])
		m.oldest = m.oldest[1:]
	}
}

// Get returns a report that has not been forgotten.
func (m *Memory) Get(id string) (api.Report, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if report := m.reports[id]; report != nil {
		return *report, true
	}
	return api.Report{}, false
}

// weigh estimates the memory that a report holds.
func weigh(report *api.Report) api.Size {
	bytes := int(unsafe.Sizeof(*report)) + len(report.Message) + cap(report.Tests)*int(unsafe.Sizeof(api.TestResult{}))
	if report.Compile != nil {
		bytes += len(report.Compile.Stdout.Bytes()) + len(report.Compile.Stderr.Bytes())
	}
	for _, group := range report.Groups {
		bytes += int(unsafe.Sizeof(group)) + len(group.Name)
	}
	for i := range report.Tests {
		test := &report.Tests[i]
		bytes += len(test.Name) + len(test.Group) + len(test.Message) + int(test.DetailSize())
		if d := test.Difference; d != nil {
			bytes += int(unsafe.Sizeof(*d)) + len(d.Expected) + len(d.Got)
		}
	}
	return api.Size(bytes)
}
