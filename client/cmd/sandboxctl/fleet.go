package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sandboxd/sandboxd/client/fleet"
)

// addFleetFlags lets cmd use a fleet in place of a daemon. NATS_URL does not do that:
// it may be set for another purpose, and must not send a solution elsewhere.
func (a *app) addFleetFlags(cmd *cobra.Command) {
	details := a.nats.add(cmd, "use the fleet at this NATS `URL`, or several with commas, in place of a daemon")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		switch f := cmd.Flags(); {
		case !f.Changed("nats"):
			details.VisitAll(func(flag *pflag.Flag) {
				if flag.Changed {
					err = fmt.Errorf("--%s needs --nats", flag.Name)
				}
			})
		case a.nats.url == "":
			err = errors.New("the URL of --nats is empty")
		case f.Changed("socket"):
			err = errors.New("give --nats for a fleet or --socket for one daemon, not both")
		}
		return err
	}
}

func (a *app) usesFleet() bool { return a.nats.url != "" }

// connectFleet returns the fleet's client, which action closes.
func (a *app) connectFleet(ctx context.Context) (*fleet.Client, error) {
	if a.fleet != nil {
		return a.fleet, nil
	}
	options, err := a.nats.options()
	if err != nil {
		return nil, err
	}
	settings := []fleet.Option{fleet.WithNATS(options...)}
	if a.refusesWhenFull {
		settings = append(settings, fleet.WithBackoff(0))
	}
	a.fleet, err = fleet.Connect(ctx, a.nats.url, settings...)
	return a.fleet, explainNATS(err)
}

// connectBackend is connectIn for a command that can use a fleet.
func (a *app) connectBackend(ctx context.Context, image string) (backend, error) {
	if !a.usesFleet() {
		c, err := a.connectIn(ctx, image)
		return inImage{c, image}, err
	}
	c, err := a.connectFleet(ctx)
	if err != nil {
		return nil, err
	}
	b := inImage{c, image}
	// Without a worker, or one that has the image, say so before any data is sent.
	_, err = b.Languages(ctx)
	return b, err
}
