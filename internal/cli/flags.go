package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pinch/pinch/internal/lang/source"
	"github.com/pinch/pinch/internal/lang/value"
)

// flag is a command-line flag. It sets an option, just as the Saltfile and the configuration can.
type flag struct {
	name, short string
	kind        flagKind
	option      string
	help        string // `WORD` names the value; a flag without help is hidden
}

type flagKind int

const (
	switchFlag flagKind = iota
	textFlag
	numberFlag
	pathFlag // relative to the working directory
	listFlag // may be repeated
)

const optionAnnotation = "option"

var configFlags = []flag{
	{"config-dir", "c", pathFlag, "config_dir", "read master and roster from `DIR` (default: the Saltfile's config_dir, else /etc/salt)"},
	{"saltfile", "", pathFlag, "saltfile", "read options from `FILE` (default: ./Saltfile)"},
	{"log-level", "l", textFlag, "log_level", "show log lines of this `LEVEL` and above: debug, info, warning, error or quiet"},
	{"log-file", "", pathFlag, "ssh_log_file", "also append log lines to `FILE`"},
	{"log-file-level", "", textFlag, "log_level_logfile", "the `LEVEL` for --log-file"},
	{"hard-crash", "", switchFlag, "hard_crash", ""},
}

var outputFlags = slices.Concat([]flag{
	{"out", "", textFlag, "output", "print as `FORMAT`: highstate, summary, nested, json, yaml, txt, raw, pprint, newline_values_only, junit or quiet"},
}, printFlags, []flag{
	{"state-output", "", textFlag, "state_output", "show states in this `STYLE`: full, terse, mixed, changes or filter, perhaps with _id after it"},
	{"state-verbose", "", textFlag, "state_verbose", "`False` hides the states that changed nothing"},
	{"output-diff", "", switchFlag, "state_output_diff", "show only the states that changed or failed"},
})

var printFlags = []flag{
	{"out-indent", "", numberFlag, "output_indent", "indent by `N` spaces; a negative N puts JSON on one line"},
	{"out-file", "", pathFlag, "output_file", "print to `FILE`"},
	{"out-file-append", "", switchFlag, "output_file_append", "add to --out-file instead of replacing it"},
	{"no-color", "", switchFlag, "no_color", "never use colour"},
	{"force-color", "", switchFlag, "force_color", "use colour even off a terminal"},
}

var flagAliases = map[string]string{
	"raw": "raw-shell", "batch": "batch-size", "refresh": "refresh-cache", "thin": "regen-thin",
	"output": "out", "output-indent": "out-indent", "output-file": "out-file", "output-file-append": "out-file-append",
	"no-colour": "no-color", "force-colour": "force-color", "state_output": "state-output", "state_verbose": "state-verbose",
}

func canonicalFlag(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(cmp.Or(flagAliases[name], name))
}

// declare gives a command its flags, which its help shows in this order.
func declare(cmd *cobra.Command, groups ...[]flag) {
	set := cmd.Flags()
	set.SortFlags = false
	for _, f := range slices.Concat(groups...) {
		switch f.kind {
		case switchFlag:
			set.BoolP(f.name, f.short, false, f.help)
		case numberFlag:
			set.IntP(f.name, f.short, 0, f.help)
		case listFlag:
			set.StringArrayP(f.name, f.short, nil, f.help)
		case textFlag, pathFlag:
			set.StringP(f.name, f.short, "", f.help)
		}
		declared := set.Lookup(f.name)
		declared.Hidden = f.help == ""
		declared.Annotations = map[string][]string{optionAnnotation: {f.option}}
		if f.kind == pathFlag {
			declared.Annotations[cobra.BashCompFilenameExt] = nil
		}
	}
}

// givenOptions returns the options of the flags that were given.
func givenOptions(cmd *cobra.Command) (*value.Dict, error) {
	options := value.NewDict()
	var failures error
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if option, ok := f.Annotations[optionAnnotation]; ok {
			v, err := flagValue(cmd.Flags(), f)
			options.Set(option[0], v)
			failures = errors.Join(failures, err)
		}
	})
	return options, failures
}

func flagValue(set *pflag.FlagSet, f *pflag.Flag) (any, error) {
	switch f.Value.Type() {
	case "bool":
		return set.GetBool(f.Name)
	case "int":
		return set.GetInt(f.Name)
	case "stringArray":
		return f.Value.(pflag.SliceValue).GetSlice(), nil
	}
	text := f.Value.String()
	if _, isPath := f.Annotations[cobra.BashCompFilenameExt]; isPath && !strings.HasPrefix(text, "~") && text != "agent-forwarding" {
		return filepath.Abs(text)
	}
	return text, nil
}

func explainFlagError(cmd *cobra.Command, err error) error {
	hint := ""
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		hint = source.DidYouMean("--"+unknown.GetSpecifiedName(), names)
	}
	return fmt.Errorf("%w%s", err, cmp.Or(hint, fmt.Sprintf("; see `%s --help`", cmd.CommandPath())))
}
