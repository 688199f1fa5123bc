package imagebuild

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"

// aptSetting matches the settings that say how to reach a mirror. None turns signatures off.
var aptSetting = regexp.MustCompile(`(?i)^Acquire::(?:https?::|Check-Valid-Until |Check-Date |Retries |ForceIPv[46] )`)

// hostMirrors returns the mirrors of Debian that the host's apt uses, if it uses any.
func hostMirrors(ctx context.Context) (main, security string, err error) {
	lines, err := ask(ctx, "apt-get", "indextargets", "--format", "$(LABEL) $(REPO_URI)", "Origin: Debian", "Component: main")
	for _, line := range slices.Backward(lines) {
		switch label, address, _ := strings.Cut(line, " "); {
		case strings.Contains(address, " ") || strings.HasPrefix(address, "cdrom:"):
		case label == "Debian":
			main = address
		case label == "Debian-Security":
			security = address
		}
	}
	return main, security, err
}

// aptSources lists a suite with its updates.
func aptSources(suite, main, security string) string {
	line := func(mirror, suite string) string {
		return fmt.Sprintf("deb [signed-by=%s] %s %s main\n", keyring, mirror, suite)
	}
	sources := line(main, suite)
	if suite == "sid" || suite == "unstable" {
		return sources
	}
	sources += line(main, suite+"-updates")
	if security != "" {
		sources += line(security, suite+"-security")
	}
	return sources
}

// aptSettings picks from the lines of apt-config dump.
func aptSettings(dump []string) string {
	settings := "Dir::Etc::netrc \"/etc/apt/auth.conf\";\nDir::Etc::netrcparts \"/etc/apt/auth.conf.d\";\n"
	for _, line := range dump {
		if aptSetting.MatchString(line) && !strings.HasSuffix(line, ` "";`) {
			settings += line + "\n"
		}
	}
	return settings
}

// aptPins hides all but the locked versions. Apt is then asked for the same packages as in
// the first build, and so installs them in the same order.
func aptPins(versions map[string]string) string {
	if len(versions) == 0 {
		return ""
	}
	var pins strings.Builder
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		fmt.Fprintf(&pins, "Package: %s\nPin: version %s\nPin-Priority: 1001\n\n", name, versions[name])
	}
	return pins.String() + "Package: *\nPin: release *\nPin-Priority: -1\n"
}

// aptSpecs has a line of NAME=VERSION for each of the versions.
func aptSpecs(versions map[string]string) string {
	var specs strings.Builder
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		fmt.Fprintf(&specs, "%s=%s\n", name, versions[name])
	}
	return specs.String()
}
