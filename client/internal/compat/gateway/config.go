package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
	"github.com/sandboxd/sandboxd/client/internal/tomlfile"
)

// Config holds the settings that every front shares.
type Config struct {
	// Address is a host and a port. One that is not loopback needs a token.
	Address string
	// Token and SourceDirs are those of the caller who is not in File.
	Token      string
	SourceDirs []string
	MaxBody    api.Size
	// MaxInFlight bounds the requests that are being answered. Further ones wait.
	MaxInFlight int
	// Rate is the requests a second from one address. Twice as many may come at once.
	Rate int
	// Timeout bounds the work on one request.
	Timeout time.Duration
	Log     *slog.Logger
	File
}

// Defaults returns a configuration for loopback, on Judge0's port.
func Defaults() Config {
	return Config{Address: "127.0.0.1:2358", MaxBody: 8 * api.MiB, MaxInFlight: 64, Rate: 5000, Timeout: 3 * time.Minute, Log: slog.Default()}
}

// File is the configuration file.
type File struct {
	Tokens    []Token  `toml:"token"`
	Languages []Naming `toml:"language"`
}

// Token is one caller.
type Token struct {
	Secret string `toml:"secret"`
	Tenant string `toml:"tenant"`
	// Share is its weight against the other tokens. Zero means 1.
	Share float64 `toml:"share"`
	// Rate is its requests a second. Zero leaves only the limit on each address.
	Rate       int      `toml:"rate"`
	SourceDirs []string `toml:"src_dirs"`
	// Terminals lets it open and watch terminals in the workspaces of its tenant.
	Terminals bool `toml:"terminals"`
}

func (t Token) weight() float64 { return cmp.Or(t.Share, 1) }

// Naming says how the fronts know one of the daemon's languages.
type Naming struct {
	ID string `toml:"id"`
	// Image, if set, holds the toolchain.
	Image      string `toml:"image"`
	Judge0IDs  []int  `toml:"judge0_ids"`
	Judge0Name string `toml:"judge0_name"`
	Judge0File string `toml:"judge0_file"`
	// PistonNames are the language and then its aliases. PistonVersions are accepted beside its own.
	PistonNames    []string `toml:"piston_names"`
	PistonVersions []string `toml:"piston_versions"`
}

// ParseFile reads and checks a configuration file.
func ParseFile(data []byte) (f File, err error) {
	if err := tomlfile.Decode(data, &f); err != nil {
		return f, err
	}
	for i, t := range f.Tokens {
		if err := t.check(); err != nil {
			return f, fmt.Errorf("token %d: %w", i+1, err)
		}
	}
	taken := map[int]bool{}
	for i, n := range f.Languages {
		if err := n.check(taken); err != nil {
			return f, fmt.Errorf("language %d: %w", i+1, err)
		}
	}
	return f, nil
}

func (t Token) check() error {
	switch {
	case t.Tenant == "" || t.Secret == "":
		return errors.New("needs a tenant and a secret")
	case math.IsNaN(t.Share) || t.Share < 0 || t.Share > 1000:
		return errors.New("share must be above 0 and at most 1000")
	case t.Rate < 0 || t.Rate > 1e6:
		return errors.New("rate must be from 1 to 1000000")
	}
	return contract.CheckTenant(t.Tenant)
}

func (n Naming) check(takenIDs map[int]bool) error {
	if n.ID == "" {
		return errors.New("needs the id of one of the daemon's languages")
	}
	if err := api.CheckImageRef(n.Image); n.Image != "" && err != nil {
		return fmt.Errorf("image: %w", err)
	}
	for _, id := range n.Judge0IDs {
		if id <= 0 || takenIDs[id] {
			return fmt.Errorf("judge0_ids: %d is not above zero, or is given twice", id)
		}
		takenIDs[id] = true
	}
	return nil
}
