package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"kite/internal/localcluster"
)

const webhookClients = 50

// webhook has each server label Pods for clients that send their next review as soon as they have an answer.
func (b *bench) webhook(ctx context.Context) error {
	reviews, err := podReviews()
	if err != nil {
		return err
	}
	length := time.Duration(b.size(3000)) * time.Millisecond
	return b.withCluster(ctx, func(c *cluster) error {
		return b.compare("full", both, func(who side) (sample, error) {
			dir := filepath.Dir(c.Kubeconfig)
			caller, err := newWebhookCaller(dir)
			if err != nil {
				return nil, err
			}
			defer caller.client.CloseIdleConnections()
			return b.measure(ctx, c, who, "webhook", func(ctx context.Context, _ *process) (sample, error) {
				return caller.drive(ctx, reviews, length)
			}, "--webhook-address="+caller.address, "--webhook-cert-dir="+dir)
		})
	})
}

// A review is a request, and the one change that its answer must have.
type review struct {
	uid  types.UID
	body []byte
	want patchOperation
}

type patchOperation struct{ Op, Path, Value string }

// podReviews returns one for each client.
func podReviews() (reviews []review, _ error) {
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict(podYAML, &pod); err != nil {
		return nil, err
	}
	pod.APIVersion, pod.Kind = "v1", "Pod"
	for i := range webhookClients {
		pod.Name, pod.Spec.NodeName = podName(i), nodeName(i)
		uid := types.UID("review-" + pod.Name)
		body, err := json.Marshal(admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
			Request: &admissionv1.AdmissionRequest{
				UID: uid, Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Pod"}, Resource: metav1.GroupVersionResource{Version: "v1", Resource: "pods"},
				Name: pod.Name, Namespace: namespace, Operation: admissionv1.Create, Object: runtime.RawExtension{Object: &pod},
			},
		})
		if err != nil {
			return nil, err
		}
		reviews = append(reviews, review{uid, body, patchOperation{"add", "/metadata/labels/example.com~1node", nodeName(i)}})
	}
	return reviews, nil
}

// A webhookCaller speaks HTTP/1.1 over TLS, as an API server does to a Service.
type webhookCaller struct {
	address string
	client  *http.Client
}

// newWebhookCaller leaves a certificate and a free port in dir, for the server.
func newWebhookCaller(dir string) (*webhookCaller, error) {
	port, portErr := localcluster.FreePort()
	cert, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	for name, content := range map[string][]byte{"tls.crt": cert, "tls.key": key, "webhook-port": []byte(strconv.Itoa(port))} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: webhookClients}
	return &webhookCaller{fmt.Sprint("127.0.0.1:", port), &http.Client{Transport: transport}}, errors.Join(portErr, err)
}

func (c *webhookCaller) drive(ctx context.Context, reviews []review, length time.Duration) (sample, error) {
	var refusal error
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		refusal = c.ask(ctx, reviews[0])
		return refusal == nil, nil
	})
	if err != nil {
		return nil, errors.Join(err, refusal)
	}
	// This opens the connections, and outlasts kite's check of the script's fields.
	if _, err := c.load(ctx, reviews, length/2); err != nil {
		return nil, err
	}
	began := time.Now()
	latencies, err := c.load(ctx, reviews, length)
	return sample{
		"size": webhookClients, rate: float64(len(latencies)) / time.Since(began).Seconds(),
		"p50": quantile(latencies, 0.5), "p99": quantile(latencies, 0.99),
	}, err
}

// load returns the time of each review, in seconds.
func (c *webhookCaller) load(ctx context.Context, reviews []review, length time.Duration) ([]float64, error) {
	clients, ctx := errgroup.WithContext(ctx)
	latencies, end := make([][]float64, len(reviews)), time.Now().Add(length)
	for i, r := range reviews {
		clients.Go(func() error {
			for sent := time.Now(); len(latencies[i]) == 0 || sent.Before(end); sent = time.Now() {
				if err := c.ask(ctx, r); err != nil {
					return err
				}
				latencies[i] = append(latencies[i], time.Since(sent).Seconds())
			}
			return nil
		})
	}
	err := clients.Wait()
	return slices.Concat(latencies...), err
}

func (c *webhookCaller) ask(ctx context.Context, r review) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+c.address+"/mutate?timeout=10s", bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	return r.check(text)
}

func (r review) check(reply []byte) error {
	var answer admissionv1.AdmissionReview
	var patch []patchOperation
	if json.Unmarshal(reply, &answer) != nil || answer.Response == nil || json.Unmarshal(answer.Response.Patch, &patch) != nil {
		return fmt.Errorf("the answer to %s has no patch: %s", r.uid, reply)
	}
	if answer.Response.UID != r.uid || !answer.Response.Allowed || !slices.Equal(patch, []patchOperation{r.want}) {
		return fmt.Errorf("the answer to %s is %s, with the patch %v; want only %v", r.uid, reply, patch, r.want)
	}
	return nil
}
