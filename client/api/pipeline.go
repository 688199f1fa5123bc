package api

// Pipeline asks for several runs at once, joined by pipes.
type Pipeline struct {
	// Runs leave Tenant, Priority and Share to the pipeline, and have no Network.
	Runs     []Run    `json:"runs"`
	Pipes    []Pipe   `json:"pipes"`
	Tenant   string   `json:"tenant,omitempty"`
	Priority Priority `json:"priority,omitempty"`
	Share    float64  `json:"share,omitzero"`
}

// Pipe carries what one run writes to another. A reader sees the end of it after
// the writer has ended, or has closed it and been seen to live on; so a run that
// ends because its writer did comes after it in PipelineResult.Order. A writer
// never gets SIGPIPE: what it sends to a reader that is gone is dropped, up to
// its output limit.
type Pipe struct {
	From Endpoint `json:"from"`
	To   Endpoint `json:"to"`
	// Record is how many of the first bytes to keep for the result. They then pass through the
	// daemon, which is slower.
	Record Size `json:"record_bytes,omitzero"`
}

// Endpoint is one descriptor of one run. The program can also open it as /dev/fd/N.
type Endpoint struct {
	// Run is an index into Pipeline.Runs.
	Run int `json:"run"`
	FD  int `json:"fd"`
}

// PipelineResult is the outcome of a pipeline.
type PipelineResult struct {
	// Results are in the order of Pipeline.Runs.
	Results []Result `json:"results"`
	// Order lists the runs by index, from the first that ended to the last.
	Order []int `json:"order"`
	// Deadlock says that the runs that were left all waited to read from each
	// other, and were ended with StatusWallLimit.
	Deadlock bool `json:"deadlock,omitzero"`
	// Recorded is in the order of Pipeline.Pipes. It is present if any of them has Record.
	Recorded []Output `json:"recorded,omitempty"`
}

// Transcript is the start of what two programs said to each other.
type Transcript struct {
	Entries   []TranscriptEntry `json:"entries"`
	Truncated bool              `json:"truncated"`
}

// Speaker is one side of an interaction.
type Speaker string

// The sides.
const (
	SpeakerSolution   Speaker = "solution"
	SpeakerInteractor Speaker = "interactor"
)

// TranscriptEntry is what one side wrote before the other did.
type TranscriptEntry struct {
	From Speaker `json:"from"`
	// Text has U+FFFD in place of bytes that are not UTF-8.
	Text string `json:"text"`
}
