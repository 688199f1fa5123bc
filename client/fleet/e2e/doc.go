// Package e2e checks, with real brokers, daemons and workers, that every submission
// gets its one right result whichever of them fails. Run it with make test-fleet.
package e2e
