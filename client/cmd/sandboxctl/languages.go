package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

func newLanguagesCommand(a *app) *cobra.Command {
	var image string
	cmd := &cobra.Command{
		Use:   "languages",
		Short: "List the languages that were found, and how to install the rest",
		Args:  cobra.NoArgs,
		Run:   a.action(func(ctx context.Context, _ []string) error { return a.showLanguages(ctx, image) }),
	}
	addImageFlag(cmd, &image)
	cmd.AddCommand(newLanguagesShowCommand(a))
	return cmd
}

func newLanguagesShowCommand(a *app) *cobra.Command {
	var image string
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print a language's definition, to copy and change",
		Args:  cobra.ExactArgs(1),
		Run: a.action(func(ctx context.Context, args []string) error {
			c, err := a.connectIn(ctx, image)
			if err != nil {
				return err
			}
			definition, err := c.LanguageDefinition(ctx, args[0], image)
			if err != nil {
				return err
			}
			return a.show(definition, definition.TOML)
		}),
	}
	addImageFlag(cmd, &image)
	return cmd
}

func (a *app) showLanguages(ctx context.Context, image string) error {
	c, err := a.connectIn(ctx, image)
	if err != nil {
		return err
	}
	languages, err := inImage{c, image}.Languages(ctx)
	if err != nil {
		return err
	}
	return a.show(api.LanguageList{Languages: languages}, view.For(a.stdout).Languages(languages))
}
