package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// page returns a command's man page. Cobra's own generator drops the names of flags' values, and reads help as Markdown.
func page(cmd *cobra.Command, version string) string {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, ".SH %q\n%s", title, body)
		}
	}
	fmt.Fprintf(&text, ".TH %s 1 \"\" \"Pinch %s\" \"Pinch Manual\"\n.ad l\n.nh\n", strings.ToUpper(pageName(cmd)), version)
	section("NAME", fmt.Sprintf("%s \\- %s\n", escape(pageName(cmd)), escape(cmd.Short)))
	synopsis := cmd.UseLine()
	if !cmd.Runnable() {
		synopsis = cmd.CommandPath() + " COMMAND"
	}
	section("SYNOPSIS", ".B "+line(synopsis))
	section("DESCRIPTION", line(cmp.Or(cmd.Long, cmd.Short+".")))
	section("COMMANDS", commands(cmd))
	section("OPTIONS", options(cmd.NonInheritedFlags())+options(cmd.InheritedFlags()))
	if cmd.Example != "" {
		section("EXAMPLES", ".nf\n"+line(cmd.Example)+".fi\n")
	}
	if cmd.HasParent() {
		section("SEE ALSO", reference(cmd.Parent()))
	} else {
		section("SEE ALSO", line("`pinch doc` describes each state and function. The whole manual is in share/doc/pinch, under /usr or wherever Pinch is installed."))
	}
	return text.String()
}

func commands(cmd *cobra.Command) (text string) {
	for _, child := range children(cmd) {
		text += ".TP\n" + reference(child) + line(child.Short)
	}
	return text
}

func reference(cmd *cobra.Command) string { return ".BR " + escape(pageName(cmd)) + " (1)\n" }

func options(flags *pflag.FlagSet) (text string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		value, help := pflag.UnquoteUsage(flag)
		switch flag.DefValue {
		case "", "0", "0s", "false", "[]":
		default:
			help += " (default " + flag.DefValue + ")"
		}
		text += fmt.Sprintf(".TP\n\\fB%s\\fR \\fI%s\\fR\n%s", escape(names), escape(value), line(help))
	})
	return text
}

func line(text string) string { return escape(text) + "\n" }

// escape keeps text from being read as requests, and what can be typed from being typeset.
func escape(text string) string {
	return strings.NewReplacer(
		`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.",
	).Replace("\n" + text)[1:]
}
