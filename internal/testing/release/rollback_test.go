package release_test

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/sjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"kite/internal/testing/testenv"
)

var released = flag.String("released", "", "a released kite for the tests of a rollback to run; otherwise they send its apply themselves")

// A rollout is the stored Shop, which today's kite and the release take turns to look after.
type rollout struct {
	*testenv.Env
	t      *testing.T
	stored stored
}

const (
	page           = storedName + "-page"
	withBanner     = `{"banner":"Sale","theme":"light"}`
	noBanner       = `{"theme":"light"}`
	hashAnnotation = "metadata.annotations.kite/hash"
)

func newRollout(t *testing.T) rollout {
	t.Parallel()
	r := rollout{install(t), t, load(t, variants[0])}
	restoreShop(t, r.Env, variants[0], r.stored, storedName)
	r.forward(withBanner)
	return r
}

func (r rollout) setSale(sale bool) {
	r.Patch(shops, storedName, fmt.Sprintf("spec: {sale: %t}", sale))
}

// forward runs today's kite, which must leave the page with the given data and as its manager's alone.
func (r rollout) forward(data string) {
	r.t.Helper()
	command := operator(r.t, r.Env, variants[0])
	command.Args = append(command.Args, "--once")
	r.Start(command).WaitExit(0)
	after := r.Get("configmap", page)
	must(r.t, testenv.Equal("the page", after.Str("data"), data))
	must(r.t, testenv.Equal("its managers", after.Str("metadata.managedFields.#.manager"), `["starkite/operator"]`))
}

// back lets the release apply the page.
func (r rollout) back() {
	if *released != "" {
		release := exec.Command(*released, "run", "testdata/operator.star", "--once", "--namespace="+r.Namespace)
		release.Env = []string{"KUBECONFIG=" + r.Kubeconfig}
		if output, err := release.CombinedOutput(); err != nil {
			r.t.Fatalf("%v: %s", err, output)
		}
		return
	}
	shop := r.Get(shops, storedName)
	uid := shop.Str("metadata.uid")
	i := slices.IndexFunc(r.stored.Children, func(child storedChild) bool { return field(child.Object, "metadata.name") == page })
	manifest := strings.NewReplacer(storedNamespace, r.Namespace, field(r.stored.Parent, "metadata.uid"), uid).Replace(r.stored.Children[i].Hashed)
	var err error
	if !shop.Get("spec.sale").Bool() {
		manifest, err = sjson.Delete(manifest, "data.banner")
		must(r.t, err)
	}
	for path, value := range map[string]string{
		hashAnnotation:                     releasedHash(uid, "starkite", manifest),
		"metadata.annotations.kite/parent": shops + "/" + r.Namespace + "/" + storedName,
		"metadata.labels.kite/controller":  "operator",
	} {
		manifest, err = sjson.Set(manifest, path, value)
		must(r.t, err)
	}
	_, err = r.Dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace(r.Namespace).
		Patch(r.t.Context(), page, types.ApplyPatchType, []byte(manifest), metav1.PatchOptions{FieldManager: "starkite", Force: new(true)})
	must(r.t, err)
}

// dateApplies sets the times on record, which say whose apply was the latest. They are whole seconds, and so can be equal.
func (r rollout) dateApplies(releaseIsLaterBy time.Duration) {
	start := time.Now().Add(-time.Hour).UTC()
	times := map[string]time.Time{"starkite/operator": start, "starkite": start.Add(releaseIsLaterBy)}
	var patch []string
	for i, manager := range r.Get("configmap", page).Get("metadata.managedFields.#.manager").Array() {
		patch = append(patch, fmt.Sprintf(`{op: replace, path: /metadata/managedFields/%d/time, value: %q}`, i, times[manager.Str].Format(time.RFC3339)))
	}
	must(r.t, testenv.Equal("the managers after a rollback", len(patch), 2))
	r.Patch("configmap", page, "["+strings.Join(patch, ",")+"]")
}

func TestFieldThatTheReleaseAppliedGoesWhenItIsDroppedLater(t *testing.T) {
	r := newRollout(t)
	r.setSale(false)
	r.forward(noBanner)
}

func TestDroppedFieldsGoAfterARollbackAndASecondUpgrade(t *testing.T) {
	r := newRollout(t)
	for _, releaseIsLaterBy := range []time.Duration{time.Minute, 0} {
		// The script drops a field that today's kite has applied. The release cannot remove it.
		r.setSale(false)
		r.back()
		r.dateApplies(releaseIsLaterBy)
		before := r.Get("configmap", page)
		must(t, testenv.Equal("the page after the rollback", before.Str("data"), withBanner))
		r.forward(noBanner)
		must(t, testenv.Equal("the digest", r.Get("configmap", page).Str(hashAnnotation), before.Str(hashAnnotation)))

		// The script drops a field that only the release has applied.
		r.setSale(true)
		r.back()
		r.dateApplies(releaseIsLaterBy)
		r.setSale(false)
		r.forward(noBanner)

		r.setSale(true)
		r.forward(withBanner)
	}
}
