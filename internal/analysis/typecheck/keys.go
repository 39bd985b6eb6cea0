package typecheck

import "kite/internal/analysis/schema"

// A keyPlace is where the key of a dict starts.
type keyPlace struct {
	file  string
	start Position
}

// noteKey records that the dict with the key at a place is written into a type.
func (r *Report) noteKey(at Range, into *schema.Type) {
	if r.keyOwners == nil {
		r.keyOwners = map[keyPlace][]*schema.Type{}
	}
	place := keyPlace{at.File, at.Start}
	r.keyOwners[place] = appendNew(r.keyOwners[place], into)
}

// OwnersOfKey returns the types that a dict is written into, as a patch, a status or
// a manifest, given the position at which one of its keys starts.
func (r *Report) OwnersOfKey(path string, start Position) []*schema.Type {
	return r.keyOwners[keyPlace{path, start}]
}
