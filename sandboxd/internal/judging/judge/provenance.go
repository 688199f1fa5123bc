package judge

import "github.com/sandboxd/sandboxd/client/api"

// Provenance is what a case was judged with, beyond what its report says.
type Provenance struct {
	// Seccomp is the tests' policy. It is empty if they were not reached.
	Seccomp    string
	Toolchains []api.Toolchain
	// Builds are the programs' keys in the build cache.
	Builds []string
	// SeccompHash and BaseLimits are as in api.Environment.
	SeccompHash api.Digest
	BaseLimits  api.Limits
}

// Provenance is complete once Run has returned.
func (c *Case) Provenance() Provenance { return c.provenance }

func (p *Provenance) note(built *programs) {
	for role, name := range [roles]string{"solution", "checker", "interactor"} {
		if program := built[role].program; program != nil {
			p.Builds = append(p.Builds, program.Key)
			toolchain := program.Toolchain
			if program.Outdated() {
				// Tests may have run on either side of the upgrade, so neither is claimed.
				toolchain = api.Toolchain{Language: toolchain.Language, Identity: "changed"}
			}
			toolchain.Role = name
			p.Toolchains = append(p.Toolchains, toolchain)
		}
	}
}
