package children

import (
	"strconv"
	"testing"
)

func TestOnceRecords(t *testing.T) {
	stored := parseOnce("a=made,,damaged,b=failed")
	for _, c := range []struct {
		record onceRecord
		want   string
	}{
		{onceRecord{"a", made}, "a=made,b=failed"},
		{onceRecord{"a", succeeded}, "a=ready,b=failed"},
		{onceRecord{"c", made}, "a=made,b=failed,c=made"},
	} {
		if got := stored.with(c.record).String(); got != c.want || stored.String() != "a=made,b=failed" {
			t.Errorf("with %v: got %s, want %s; the original is now %s", c.record, got, c.want, stored)
		}
	}
}

func TestOnlyTheOldestFormerChildrenAreForgotten(t *testing.T) {
	var records onceRecords
	for i := range maxFormerOnce + 3 {
		records = append(records, onceRecord{strconv.Itoa(i), made})
	}
	kept := records.trimmed(map[string]bool{"0": true})
	if got := kept[:2].String(); got != "0=made,3=made" || len(kept) != maxFormerOnce+1 {
		t.Errorf("%d are kept, beginning with %s", len(kept), got)
	}
}
