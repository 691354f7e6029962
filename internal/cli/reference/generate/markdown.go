package main

import (
	"fmt"
	"strings"

	"github.com/pinch/pinch/internal/cli/reference"
)

const notice = "<!-- Generated from the Go comments by `make docs`. Do not edit. -->\n"

func indexPage(modules reference.Reference) string {
	var page strings.Builder
	page.WriteString(notice + "# Reference\n\n`pinch doc NAME` shows the same text in a terminal. " +
		"Every state also takes the [requisites and conditions](../states.md).\n" +
		"Arguments are listed in the order in which a function takes them by position.\n\n" +
		"| module | states | functions | runners | about |\n| --- | --- | --- | --- | --- |\n")
	for _, module := range modules {
		count := func(kind reference.Kind) int { return len(reference.Reference{module}.Entries(kind)) }
		fmt.Fprintf(&page, "| [%s](%[1]s.md) | %d | %d | %d | %s |\n",
			module.Name, count(reference.State), count(reference.Function), count(reference.Runner), cell(module.Summary()))
	}
	return page.String()
}

func modulePage(module reference.Module) string {
	var page strings.Builder
	fmt.Fprintf(&page, "%s# %s\n\n%s\n", notice, module.Name, paragraphs(module.Text))
	for _, section := range module.Sections() {
		fmt.Fprintf(&page, "\n## %s\n", section.Title)
		for _, entry := range section.Entries {
			writeEntry(&page, entry)
		}
	}
	return page.String()
}

func writeEntry(page *strings.Builder, entry reference.Entry) {
	fmt.Fprintf(page, "\n### %s\n%s\n", entry.Name, paragraphs(entry.Text))
	if len(entry.Arguments) > 0 {
		page.WriteString("\n| argument | takes | meaning |\n| --- | --- | --- |\n")
	}
	for _, arg := range entry.Arguments {
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", strings.ReplaceAll(arg.Label(), ", ", "`, `"), cell(arg.Traits()), cell(arg.Text))
	}
	if notes := entry.Notes(); len(notes) > 0 {
		fmt.Fprintf(page, "\n%s\n", strings.Join(notes, "\n"))
	}
}

// paragraphs escapes what Markdown would read as markup, outside code spans and examples.
func paragraphs(text string) string {
	markup := strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "__", `\_\_`)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		spans := strings.Split(line, "`")
		for j := 0; j < len(spans) && !strings.HasPrefix(line, " "); j += 2 {
			spans[j] = markup.Replace(spans[j])
		}
		lines[i] = strings.Join(spans, "`")
	}
	return strings.Join(lines, "\n")
}

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "\n", " ").Replace(paragraphs(text))
}
