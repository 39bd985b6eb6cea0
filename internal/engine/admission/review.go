package admission

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/base/clip"
	"kite/internal/base/jsontree"
	"kite/internal/base/secrets"
)

// A Request is what the API server asks.
type Request struct{ *admissionv1.AdmissionRequest }

// Subject returns the JSON of the object under review: for a deletion, the stored one.
func (r Request) Subject() string {
	if r.Object.Raw == nil {
		return string(r.OldObject.Raw)
	}
	return string(r.Object.Raw)
}

// Mutable reports whether the request has an object that a patch could change.
func (r Request) Mutable() bool { return r.Object.Raw != nil }

// IsDryRun reports whether the API server will store nothing.
func (r Request) IsDryRun() bool { return r.DryRun != nil && *r.DryRun }

// A Verdict is a handler's answer.
type Verdict struct {
	Allowed bool
	// Message says why the request is denied.
	Message  string
	Warnings []string
	// Edited is the JSON of the object to store, or "" for no change.
	Edited string
}

var reviewType = metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}

// lenient takes what encoding/json does, which would read the text twice and slowly.
var lenient = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func parseReview(body []byte) (Request, error) {
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &review, lenient); err != nil {
		return Request{}, fmt.Errorf("the body is not an AdmissionReview: %w", err)
	}
	r := Request{review.Request}
	switch {
	case review.APIVersion != "" && review.APIVersion != reviewType.APIVersion:
		return r, fmt.Errorf("apiVersion is %q, want %s", review.APIVersion, reviewType.APIVersion)
	case review.Request == nil || r.UID == "":
		return r, errors.New("the review has no request.uid")
	case r.Object.Raw == nil && r.OldObject.Raw == nil:
		return r, errors.New("the review has neither request.object nor request.oldObject")
	}
	for _, raw := range [][]byte{r.Object.Raw, r.OldObject.Raw} {
		if raw != nil && raw[0] != '{' {
			return r, errors.New("request.object and request.oldObject must be JSON objects")
		}
	}
	return r, nil
}

// response returns the reply that carries the verdict.
func (v Verdict) response(r Request) (*admissionv1.AdmissionResponse, error) {
	response := &admissionv1.AdmissionResponse{Allowed: v.Allowed, Warnings: oneLineEach(v.Warnings)}
	if !v.Allowed {
		response.Result = &metav1.Status{Message: v.Message, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden}
		if v.Message == "" {
			// The API server would show the reason as if it were the explanation.
			response.Result.Reason = ""
		}
		return response, nil
	}
	if v.Edited == "" || v.Edited == string(r.Object.Raw) {
		return response, nil
	}
	before, after, err := decodeDiffering(gjson.ParseBytes(r.Object.Raw), gjson.Parse(v.Edited))
	if err != nil {
		return nil, err
	}
	if changes := jsontree.Diff(before, after); len(changes) > 0 {
		response.Patch = []byte(jsontree.EncodePatch(jsontree.Operations(changes)))
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	return response, nil
}

// oneLineEach puts a space for each run of control characters. A warning travels
// as an HTTP header, and the API server drops one that does not fit there.
func oneLineEach(warnings []string) (lines []string) {
	for _, warning := range warnings {
		lines = append(lines, strings.Join(strings.FieldsFunc(warning, unicode.IsControl), " "))
	}
	return lines
}

// decodeDiffering decodes two values without the members whose text is the same
// in both. That is most of an object, and decoding is most of a review's cost.
func decodeDiffering(a, b gjson.Result) (before, after jsontree.Value, err error) {
	if !a.IsObject() || !b.IsObject() {
		if before, err = jsontree.Decode(cmp.Or(a.Raw, "null")); err == nil {
			after, err = jsontree.Decode(cmp.Or(b.Raw, "null"))
		}
		return before, after, err
	}
	olds, news := a.Map(), b.Map()
	oldMap, newMap := jsontree.Map{}, jsontree.Map{}
	for _, members := range []map[string]gjson.Result{olds, news} {
		for key := range members {
			if _, done := oldMap[key]; done || olds[key].Raw == news[key].Raw {
				continue
			}
			if oldMap[key], newMap[key], err = decodeDiffering(olds[key], news[key]); err != nil {
				return nil, nil, err
			}
		}
	}
	return oldMap, newMap, nil
}

func failure(cause error) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{
		Message: secrets.Hide(clip.Text(cause.Error())), Code: http.StatusInternalServerError, Reason: metav1.StatusReasonInternalError,
	}}
}
