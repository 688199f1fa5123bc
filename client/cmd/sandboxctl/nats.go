package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
)

// natsFlags say how to reach a fleet, with the names that the nats command has.
// Passwords and tokens have no flag, since every user can read a command line.
type natsFlags struct {
	url                        string
	creds, nkey, cert, key, ca string
	tlsFirst                   bool
}

// add returns the flags that mean nothing without --nats.
func (n *natsFlags) add(cmd *cobra.Command, usage string) *pflag.FlagSet {
	// The URL is checked later, since cobra would quote a bad one with its password.
	cmd.Flags().StringVar(&n.url, "nats", "", usage)
	f := pflag.NewFlagSet("nats", pflag.ContinueOnError)
	f.SortFlags = false
	path := func(target *string, name, usage string) {
		f.Var(&parsedFlag[string]{target: target, kind: "path", parse: parsePath}, name, usage)
	}
	path(&n.creds, "creds", "a NATS credentials file (default $NATS_CREDS)")
	path(&n.nkey, "nkey", "a file with a NATS user's NKey seed (default $NATS_NKEY)")
	path(&n.cert, "tlscert", "the TLS certificate to show to NATS (default $NATS_CERT)")
	path(&n.key, "tlskey", "that certificate's private key (default $NATS_KEY)")
	path(&n.ca, "tlsca", "the authorities that NATS's certificate may come from (default $NATS_CA, or the host's)")
	f.BoolVar(&n.tlsFirst, "tlsfirst", false, "begin with the TLS handshake, for a server with handshake_first")
	cmd.Flags().AddFlagSet(f)
	return f
}

// options checks the URL and reads the files, so that no mistake in them passes for an outage.
func (n natsFlags) options() ([]nats.Option, error) {
	if err := checkNATSURL(n.url); err != nil {
		return nil, inputError{err}
	}
	// A flag for either kind of key replaces the variables of both.
	if n.creds == "" && n.nkey == "" {
		n.creds, n.nkey = os.Getenv("NATS_CREDS"), os.Getenv("NATS_NKEY")
	}
	n.cert, n.key, n.ca = cmp.Or(n.cert, os.Getenv("NATS_CERT")), cmp.Or(n.key, os.Getenv("NATS_KEY")), cmp.Or(n.ca, os.Getenv("NATS_CA"))
	options, err := n.login()
	if err != nil {
		return nil, inputError{err}
	}
	if (n.cert == "") != (n.key == "") {
		return nil, inputErrorf("--tlscert (NATS_CERT) and --tlskey (NATS_KEY) go together")
	}
	if n.cert != "" {
		options = append(options, nats.ClientCert(n.cert, n.key))
	}
	if n.ca != "" {
		options = append(options, nats.RootCAs(n.ca))
	}
	if n.tlsFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	var trial nats.Options
	for _, option := range options {
		if err := option(&trial); err != nil {
			return nil, inputError{err}
		}
	}
	if trial.UserJWT != nil {
		if _, err := trial.SignatureCB([]byte("trial")); err != nil {
			return nil, inputErrorf("the credentials in %s: %w", n.creds, err)
		}
	}
	return options, nil
}

// login says who connects. A user or a token in the URL goes before the variables.
func (n natsFlags) login() (options []nats.Option, _ error) {
	user, password, token := os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD"), os.Getenv("NATS_TOKEN")
	switch {
	case user != "" && token != "":
		return nil, errors.New("set NATS_USER or NATS_TOKEN, not both")
	case user == "" && password != "":
		return nil, errors.New("NATS_PASSWORD needs NATS_USER")
	case password != "":
		options = append(options, nats.UserInfo(user, password))
	case user != "" || token != "": // To the nats command too, a user without a password is a token.
		options = append(options, nats.Token(cmp.Or(token, user)))
	}
	switch {
	case n.creds != "" && n.nkey != "":
		return nil, errors.New("give --creds (NATS_CREDS) or --nkey (NATS_NKEY), not both")
	case n.creds != "":
		options = append(options, nats.UserCredentials(n.creds))
	case n.nkey != "":
		option, err := nats.NkeyOptionFromSeed(n.nkey)
		if err != nil {
			return nil, fmt.Errorf("the NKey in %s: %w", n.nkey, err)
		}
		options = append(options, option)
	}
	return options, nil
}

// checkNATSURL is stricter than the library, which takes an empty URL for the local
// host, any scheme for its own, and the start of an unescaped password for a host.
func checkNATSURL(list string) error {
	bad := fmt.Errorf("the NATS URL ending in %.80q is not one such as nats://host:4222; "+
		"commas separate several, and a password must be percent-encoded", broker.Redact(list))
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			if strings.Contains(text, "@") && strings.Contains(list, "://") {
				return bad // the rest of a password with a comma
			}
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) ||
			strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return bad
		}
		if port, err := parseCount(cmp.Or(u.Port(), "4222")); err != nil || port < 1 || port > 65535 {
			return bad
		}
	}
	return nil
}
