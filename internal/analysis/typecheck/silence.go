package typecheck

import (
	"regexp"
	"slices"
	"strings"

	"kite/runtime"
)

// silencer matches "# kite: ignore", and the codes in brackets that may follow.
var silencer = regexp.MustCompile(`#\s*kite:\s*ignore\b\s*(?:\[([^\]]*)\]?)?`)

// dropSilenced obeys the comments on the findings' lines. One that names no code leaves errors alone.
func (r *Report) dropSilenced() {
	comments := map[string]map[int]string{}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		if _, read := comments[f.File]; !read {
			comments[f.File] = commentsOf(r.Program.File(f.File))
		}
		match := silencer.FindStringSubmatch(comments[f.File][f.Start.Line])
		if match == nil {
			return false
		}
		codes := strings.Fields(strings.ReplaceAll(match[1], ",", " "))
		return len(codes) == 0 && f.Severity != Error || slices.Contains(codes, string(f.Code))
	})
}

// stringOrComment matches these tokens whole, so that neither is found inside the other.
var stringOrComment = regexp.MustCompile(`(?s)"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#[^\n]*`)

// commentsOf returns a file's comments by line. The parser drops those that follow no whole expression.
func commentsOf(file *runtime.File) map[int]string {
	if !strings.Contains(file.Text, "kite:") {
		return nil
	}
	comments, line, counted := map[int]string{}, 1, 0
	for _, at := range stringOrComment.FindAllStringIndex(file.Text, -1) {
		line, counted = line+strings.Count(file.Text[counted:at[0]], "\n"), at[0]
		if file.Text[at[0]] == '#' {
			comments[line] = file.Text[at[0]:at[1]]
		}
	}
	return comments
}
