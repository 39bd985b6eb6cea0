// Package reference writes the manual's reference pages from the declarations of
// the builtins and of the commands.
package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kite/internal/manual"
	"kite/runtime"
)

const (
	notice = "<!-- Written by `make docs` from the declarations in the code. -->\n\n"
	// globalsPage holds the modules that have no name.
	globalsPage = "globals"

	introduction = `# Reference

[Commands](commands.md) lists the command line. The pages below list what scripts can call; no module needs a ` + "`load`" + `.

Parameters after ` + "`*`" + ` are given by keyword. Passing ` + "`None`" + ` for an optional parameter is the same as leaving it out,
unless its type is "any". A duration is text such as ` + "`\"30s\"` or `\"7d\"`" + `, or a value of ` + "`time.duration`" + `. A ` + "`try_`" + ` twin
returns a [Result](../scripts.md#errors) in place of raising an error.

| Module | Purpose |
|---|---|
`
)

// Pages returns the text of every page by its file name.
func Pages(modules []*runtime.Module, root *cobra.Command) map[string]string {
	byPage := map[string][]*runtime.Module{}
	var collect func(prefix string, modules []*runtime.Module)
	collect = func(prefix string, modules []*runtime.Module) {
		for _, m := range modules {
			name := prefix + m.Name
			if name == "" {
				name = globalsPage
			}
			byPage[name] = append(byPage[name], m)
			collect(name+".", m.Modules)
		}
	}
	collect("", slices.Concat(runtime.CoreModules(), modules))

	pages := map[string]string{"commands.md": notice + commandsPage(root)}
	index := notice + introduction
	for _, name := range slices.Sorted(maps.Keys(byPage)) {
		p := &page{}
		p.paragraph("%s# %s", notice, name)
		for _, m := range byPage[name] {
			p.module(name, m)
		}
		if name == globalsPage {
			p.borrowedGlobals(byPage)
		}
		pages[name+".md"] = p.text()
		index += fmt.Sprintf("| [%s](%s.md) | %s. |\n", name, name, cell(manual.FirstSentence(byPage[name][0].Doc)))
	}
	pages["README.md"] = index
	return pages
}

// A page is Markdown that is being written.
type page struct{ paragraphs []string }

func (p *page) paragraph(format string, args ...any) {
	p.paragraphs = append(p.paragraphs, fmt.Sprintf(format, args...))
}

func (p *page) text() string { return strings.Join(p.paragraphs, "\n\n") + "\n" }

func (p *page) table(header string, rows []string) {
	if len(rows) > 0 {
		p.paragraph("| %s |\n%s|\n| %s |", header, strings.Repeat("|---", strings.Count(header, "|")+1), strings.Join(rows, " |\n| "))
	}
}

func cell(text string) string { return strings.ReplaceAll(text, "|", `\|`) }
