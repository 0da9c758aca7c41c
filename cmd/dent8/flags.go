package main

import (
	"github.com/spf13/cobra"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/query"
	"dent8/firewall/signing"
	"dent8/internal/primitive"
)

// addQueryArguments defines the stream name arguments, --as-of and --valid-at for cmd. The returned function builds
// the query from the positional arguments, after the flags are parsed.
func (a *app) addQueryArguments(cmd *cobra.Command) func(args []string) firewall.Query {
	cmd.Args = requireNameAndArgs(0, 0)
	cmd.ValidArgsFunction = a.completeStreamName

	var streamQuery firewall.Query
	flags := cmd.Flags()
	flags.StringVar((*string)(&streamQuery.AsOf), "as-of", "",
		"ignore events recorded after `TIME`; a date includes that day")
	flags.StringVar((*string)(&streamQuery.ValidAt), "valid-at", "",
		"evaluate validity periods at `TIME` (default: --as-of, or now)")

	return func(args []string) firewall.Query {
		streamQuery.Subject, streamQuery.Predicate, _ = splitStreamName(args)
		return streamQuery
	}
}

func addFilterFlags(cmd *cobra.Command, filter *query.Filter) {
	flags := cmd.Flags()
	flags.StringVar(&filter.Kind, "kind", "", "only subjects of this `KIND`")
	flags.StringVar(&filter.Key, "key", "", "only subjects with this `KEY`")
	flags.StringVar(&filter.Predicate, "predicate", "", "only this `PREDICATE`")
	flags.StringVar(&filter.Match, "match", "", "only facts that contain all of these `WORDS`")
	flags.StringArrayVar((*[]string)(&filter.Path), "path", nil,
		"only facts that cite or apply to the file or directory `PATH` (repeatable)")
	flags.Var(levelFlag{target: &filter.MinAuthority}, "min-authority", "only facts of this authority or higher")
	flags.BoolVar(&filter.IncludeDiagnostics, "include-diagnostics", false, "include diagnostic:* subjects")
}

// addAttributionFlags defines --authority and --source.
func addAttributionFlags(cmd *cobra.Command, authority, source *string) {
	flags := cmd.Flags()
	flags.StringVarP(authority, "authority", "a", "",
		"`LEVEL` to write at: low, medium, high or canonical (default: the identity's own)")
	flags.StringVarP(source, "source", "s", "", "`SOURCE` to write as (default: the identity's own)")
	setLevelCompletions(cmd, "authority")
}

// addIssuerFlags defines --issuer-key and --yes, and returns the value that they set.
func addIssuerFlags(cmd *cobra.Command) *admin.Issuer {
	var issuer admin.Issuer
	flags := cmd.Flags()
	flags.StringVar(&issuer.Key, "issuer-key", "",
		"`FILE` of the issuer key (default: $DENT8_ISSUER_KEY, or your own at a terminal)")
	flags.BoolVarP(&issuer.Yes, "yes", "y", false, "proceed even if the believed facts change")
	return &issuer
}

// addKeyFlags defines the flags that select or create the user's own key.
func addKeyFlags(cmd *cobra.Command, options *signing.KeyOptions) {
	flags := cmd.Flags()
	flags.StringVar(&options.Holder, "holder", "", "your `NAME` in the log (default: git's user.name)")
	flags.BoolVar(&options.GitKey, "git-key", false, "sign with git's user.signingkey, through gpg-agent or ssh-agent")
	flags.BoolVar(&options.NewKey, "new-key", false, "create a new key even if you have one")
}

// markFlagRequired requires the flag with the given name, which must be defined.
func markFlagRequired(cmd *cobra.Command, name string) {
	_ = cmd.MarkFlagRequired(name) // fails only for an unknown flag
}

// A levelFlag is the value of a flag that takes an authority level.
type levelFlag struct {
	target *primitive.Level
}

func (f levelFlag) Type() string { return "LEVEL" }

func (f levelFlag) String() string { return f.target.String() }

func (f levelFlag) Set(text string) error {
	level, err := primitive.ParseLevel(text)
	if err != nil {
		return err
	}
	*f.target = level
	return nil
}
