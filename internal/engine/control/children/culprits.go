package children

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// A complaint is one thing that the server finds wrong with an object.
type complaint struct {
	// field has no subscripts, since they shift when an item is removed.
	field, message string
}

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

// complaintsOf returns at least one complaint for a refusal.
func complaintsOf(refusal error) (complaints []complaint) {
	if status, ok := errors.AsType[*apierrors.StatusError](refusal); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			complaints = append(complaints, complaint{subscript.ReplaceAllString(cause.Field, ""), cause.Message})
		}
	}
	if complaints == nil {
		return []complaint{{message: refusal.Error()}}
	}
	return complaints
}

// A culpritSearch looks for the extras that make a merged object invalid; see [merger] for what an extra is.
type culpritSearch struct {
	// original is what the server said of the object with all of its extras.
	original []complaint
	// without asks the server about the object without some extras. No complaint means that it is valid.
	without func(removed []fieldpath.Path) ([]complaint, error)
}

// find returns extras without which the object is valid, and none that could stay. It returns nil if it finds no such set.
func (s culpritSearch) find(extras []fieldpath.Path) ([]fieldpath.Path, error) {
	slices.SortStableFunc(extras, func(a, b fieldpath.Path) int { return s.closeness(b) - s.closeness(a) })
	var complaints []complaint
	// Remove ever wider circles around the fields that the server has named.
	for n := 1; n <= len(extras); n++ {
		if n < len(extras) && s.closeness(extras[n]) == s.closeness(extras[n-1]) {
			continue
		}
		var err error
		if complaints, err = s.without(extras[:n]); err != nil {
			return nil, err
		}
		if len(complaints) == 0 {
			return s.fewestOf(extras[:n])
		}
	}
	if !s.hasNew(complaints) {
		return nil, nil
	}
	// Some extras must stay, as a Job's selector must, and may have hidden a success.
	removed, valid, err := s.removeAllowed(nil, extras)
	if !valid || err != nil {
		return nil, err
	}
	return s.fewestOf(removed)
}

// closeness counts the keys that the path to an extra shares with that of a field which the server has named.
func (s culpritSearch) closeness(extra fieldpath.Path) (most int) {
	keys := slices.DeleteFunc(slices.Clone(extra), func(step fieldpath.PathElement) bool { return step.FieldName == nil })
	for _, c := range s.original {
		named, shared := strings.Split(c.field, "."), 0
		for shared < min(len(keys), len(named)) && *keys[shared].FieldName == named[shared] {
			shared++
		}
		most = max(most, shared)
	}
	return most
}

func (s culpritSearch) hasNew(complaints []complaint) bool {
	return slices.ContainsFunc(complaints, func(c complaint) bool { return !slices.Contains(s.original, c) })
}

// removeAllowed adds to removed the candidates whose removal draws no new complaint, until the object is valid. It tries them by halves.
func (s culpritSearch) removeAllowed(removed, candidates []fieldpath.Path) (_ []fieldpath.Path, valid bool, _ error) {
	all := slices.Concat(removed, candidates)
	switch complaints, err := s.without(all); {
	case err != nil:
		return nil, false, err
	case !s.hasNew(complaints):
		return all, len(complaints) == 0, nil
	case len(candidates) == 1:
		return removed, false, nil
	}
	half := len(candidates) / 2
	removed, valid, err := s.removeAllowed(removed, candidates[:half])
	if valid || err != nil {
		return removed, valid, err
	}
	return s.removeAllowed(removed, candidates[half:])
}

// fewestOf spares extras until no more can be. One round is not enough: a sidecar can only come back once its volume has.
func (s culpritSearch) fewestOf(removed []fieldpath.Path) ([]fieldpath.Path, error) {
	for {
		fewer, err := s.spare(removed, removed)
		if len(fewer) <= 1 || len(fewer) == len(removed) || err != nil {
			return fewer, err
		}
		removed = fewer
	}
}

// spare takes out of removed the candidates that the object is valid with. It tries them by halves.
func (s culpritSearch) spare(removed, candidates []fieldpath.Path) ([]fieldpath.Path, error) {
	rest := slices.DeleteFunc(slices.Clone(removed), fieldpath.NewSet(candidates...).Has)
	switch complaints, err := s.without(rest); {
	case err != nil:
		return nil, err
	case len(complaints) == 0:
		return rest, nil
	case len(candidates) == 1:
		return removed, nil
	}
	// The later half is further from the complaints, and so is the first to be spared.
	half := len(candidates) / 2
	removed, err := s.spare(removed, candidates[half:])
	if err != nil {
		return nil, err
	}
	return s.spare(removed, candidates[:half])
}
