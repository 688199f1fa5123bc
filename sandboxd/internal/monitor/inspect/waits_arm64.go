package inspect

// This architecture lacks the older calls, so they get numbers that match nothing.
const (
	sysPoll = -100 - iota
	sysSelect
	sysEpollWait
)
