// Package spell suggests the name that a misspelt one was meant to be.
package spell

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to word, or "" if none is close.
// Case, underscores and dashes do not count as differences.
func Nearest(word string, candidates []string) string {
	word = fold(word)
	best, limit := "", min(len(word)/2, 3)+1
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(word, fold(candidate))
		if distance < limit || distance == limit && candidate < best {
			best, limit = candidate, distance
		}
	}
	return best
}

// Hint returns " (did you mean X?)", to end a message with, or "".
func Hint(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return " (did you mean " + nearest + "?)"
	}
	return ""
}

var separators = strings.NewReplacer("_", "", "-", "")

func fold(name string) string { return strings.ToLower(separators.Replace(name)) }
