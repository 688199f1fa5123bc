//go:build manual

package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// With the tag "manual" the program writes its man pages instead of running a
// command. The tag keeps the Markdown library out of the binary that is shipped.
//
//	go run -tags manual ./client/cmd/sandboxctl DIR
func init() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "manual: name the folder to write the pages to")
		os.Exit(int(exitUsage))
	}
	root := newRootCommand(&app{})
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	root.DisableAutoGenTag = true
	root.Long += "\n\nsandboxd(8) describes the daemon, and sandboxd.toml(5) its configuration."
	toMarkdown(root)
	header := &doc.GenManHeader{Section: "1", Source: "sandboxd " + buildVersion(), Manual: "sandboxd manual"}
	if err := doc.GenManTree(root, header, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(int(exitFault))
	}
	os.Exit(int(exitOK))
}

// quote makes plain text safe for cobra, which takes help for Markdown.
func quote(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "`", "", "#", `\#`).Replace(text)
}

// toMarkdown rewrites the help of cmd and the commands below it. It lists the
// options itself and hides them from cobra, whose list does not name their values.
func toMarkdown(cmd *cobra.Command) {
	var text strings.Builder
	for line := range strings.Lines(cmp.Or(cmd.Long, cmd.Short)) {
		if strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "\t") {
			text.WriteString("    " + strings.TrimPrefix(line, "\t")) // keeps its layout, as code
		} else {
			text.WriteString(quote(line))
		}
	}
	text.WriteString("\n\n# OPTIONS\n")
	cmd.InitDefaultHelpFlag()
	for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				text.WriteString(describeOption(flag))
			}
		})
	}
	cmd.Long = text.String()
	// The commands below must still see the flags that they inherit.
	for _, child := range cmd.Commands() {
		toMarkdown(child)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
}

func describeOption(flag *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(flag)
	term := "**--" + flag.Name + "**"
	if flag.Shorthand != "" {
		term = "**-" + flag.Shorthand + "**, " + term
	}
	if value != "" {
		term += " *" + quote(value) + "*"
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	return "\n" + term + "\n: " + quote(usage) + "\n"
}
