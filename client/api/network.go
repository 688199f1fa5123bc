package api

// Network says what a run or a workspace can reach: NetworkNone, NetworkLoopback,
// or the name of an allowlist in the operator's configuration.
type Network string

// The networks that need no configuration.
const (
	// NetworkNone has no interface. It is the default for runs.
	NetworkNone Network = "none"
	// NetworkLoopback has a loopback interface of its own. It is the default for workspaces.
	NetworkLoopback Network = "loopback"
	// NetworkUnix has Unix sockets alone. Only a Problem can name it.
	NetworkUnix Network = "unix"
)

// MaxNetworkAttempts bounds NetworkReport.Attempts.
const MaxNetworkAttempts = 100

// NetworkReport says what a box tried to reach through an allowlist.
type NetworkReport struct {
	// Allowed and Refused count all attempts, also those that Attempts leaves out.
	Allowed int `json:"allowed"`
	Refused int `json:"refused"`
	// Sent and Received are seen from the box.
	Sent     Size `json:"sent_bytes"`
	Received Size `json:"received_bytes"`
	// Attempts has one entry for each destination and outcome, in the order of first use.
	Attempts []NetworkAttempt `json:"attempts"`
}

// NetworkAttempt counts the connections to one destination that ended alike.
type NetworkAttempt struct {
	// Host and Port are as the program asked for them. Host is the program's text.
	Host string `json:"host"`
	Port int    `json:"port"`
	// Address is the one that was dialled, if any was.
	Address string `json:"address,omitempty"`
	Allowed bool   `json:"allowed"`
	// Reason says why the attempt was refused, or why an allowed one failed or was cut off.
	Reason string `json:"reason,omitempty"`
	Count  int    `json:"count"`
}
