package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/base/clip"
	"kite/internal/engine/listen"
	"kite/internal/kube"
)

// maxConversionSize is larger than [MaxRequestSize] because one review can hold a whole list.
const maxConversionSize = 64 << 20

// A Converter returns the JSON of an object at another apiVersion.
type Converter func(ctx context.Context, object, apiVersion string) (string, error)

var conversionType = metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "ConversionReview"}

type conversionReview struct {
	metav1.TypeMeta
	Request  *conversionRequest  `json:"request,omitempty"`
	Response *conversionResponse `json:"response,omitempty"`
}

type conversionRequest struct {
	UID        string            `json:"uid"`
	APIVersion string            `json:"desiredAPIVersion"`
	Objects    []json.RawMessage `json:"objects"`
}

type conversionResponse struct {
	UID     string            `json:"uid"`
	Objects []json.RawMessage `json:"convertedObjects,omitempty"`
	Result  metav1.Status     `json:"result"`
}

func parseConversion(body []byte) (*conversionRequest, error) {
	var review conversionReview
	if err := json.Unmarshal(body, &review); err != nil {
		return nil, fmt.Errorf("the body is not a ConversionReview: %w", err)
	}
	switch {
	case review.TypeMeta != conversionType:
		return nil, fmt.Errorf("got a %q of %q, want a %s of %s", review.Kind, review.APIVersion, conversionType.Kind, conversionType.APIVersion)
	case review.Request == nil || review.Request.UID == "":
		return nil, errors.New("the review has no request.uid")
	}
	for _, object := range review.Request.Objects {
		if object[0] != '{' {
			return nil, errors.New("request.objects must be JSON objects")
		}
	}
	return review.Request, nil
}

func (e *endpoint) serveConversion(ctx context.Context, w http.ResponseWriter, body []byte) {
	r, err := parseConversion(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	objects, err := listen.InWorker(ctx, e.Workers, func(ctx context.Context) ([]json.RawMessage, error) { return e.convertAll(ctx, r) })
	response := &conversionResponse{UID: r.UID, Objects: objects, Result: metav1.Status{Status: metav1.StatusSuccess}}
	if err != nil {
		listen.LogFailure(e.log, "a conversion failed", err, slog.String("to", r.APIVersion))
		response.Result = metav1.Status{Status: metav1.StatusFailure, Message: clip.Text(err.Error())}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(conversionReview{TypeMeta: conversionType, Response: response})
}

func (e *endpoint) convertAll(ctx context.Context, r *conversionRequest) ([]json.RawMessage, error) {
	all := make([]json.RawMessage, len(r.Objects))
	for i, object := range r.Objects {
		converted, err := e.Converter(ctx, string(object), r.APIVersion)
		if err != nil {
			return nil, fmt.Errorf("converting %s: %w", kube.Parse(string(object)).Key, err)
		}
		all[i] = json.RawMessage(converted)
	}
	return all, nil
}
