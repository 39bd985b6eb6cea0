package control

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
)

// maxName leaves room for the name in the key of an annotation.
const maxName = 52

var (
	validName  = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`)
	notInNames = regexp.MustCompile(`[^a-z0-9]+`)
)

// CheckName returns an error unless name can be a label's value and a Lease's name.
func CheckName(name string) error {
	if len(name) > maxName || !validName.MatchString(name) {
		return fmt.Errorf("%q is not a controller name; use up to %d lower-case letters, digits and inner dashes, as in %q", name, maxName, NameFrom(name))
	}
	return nil
}

// NameFrom makes a controller name of any text. If that loses letters, a hash keeps it distinct.
func NameFrom(text string) string {
	name := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(text), "-"), "-")
	if name != "" && len(name) <= maxName && !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return name
	}
	sum := sha256.Sum256([]byte(text))
	suffix := "-" + hex.EncodeToString(sum[:4])
	if name == "" {
		name = "kite"
	}
	return strings.TrimRight(name[:min(len(name), maxName-len(suffix))], "-") + suffix
}
