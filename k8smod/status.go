package k8smod

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

var (
	objParam        = objectType.Arg("obj")
	namedParam      = objParam.Naming()
	withStatusParam = objParam.Naming("status")
)

var statusUses = []runtime.Use{{Param: "obj", Verbs: []string{"get"}}, {Param: "obj", Subresource: "status", Verbs: []string{"patch"}}}

func (k *K8s) statusBuiltins() []*runtime.Builtin {
	sendsStatus := statusUses[1]
	sendsStatus.Sends = &runtime.Body{Params: []string{"status"}, At: []string{"status"}}
	return []*runtime.Builtin{
		k.remote(runtime.Builtin{
			Name:   "status",
			Doc:    "Replaces the given top-level keys of an object's status, and returns the object. None removes a key. Nothing is sent if nothing would change.",
			Params: []runtime.Param{withStatusParam, runtime.Dict.Arg("status")},
			Uses:   []runtime.Use{statusUses[0], sendsStatus}, Returns: subject,
		}, setStatus),
		k.remote(runtime.Builtin{
			Name:     "event",
			Doc:      "Records an event about an object, and returns the event's apiVersion, kind, name and namespace.",
			Params:   []runtime.Param{namedParam, runtime.String.Arg("reason"), runtime.String.Arg("message")},
			Keywords: []runtime.Param{runtime.OneOf("Normal", "Warning").Default("type", starlark.String("Normal"))},
			Uses:     []runtime.Use{{Resource: "events", Verbs: []string{"create", "patch"}, Scope: runtime.AmongEvents, About: "obj"}},
			Returns:  runtime.Plain,
		}, recordEvent),
	}
}

func setStatus(r *request) (starlark.Value, error) {
	fields, err := object.ToJSON(r.Value("status"))
	if err != nil {
		return nil, fmt.Errorf("status: %w", err)
	}
	res, obj, err := r.stored()
	if err != nil {
		return nil, err
	}
	if r.pass != nil {
		for _, conditionType := range gjson.Get(fields, "conditions.#.type").Array() {
			r.pass.NoteCondition(obj, conditionType.Str)
		}
	}
	return wrap(r.client.SetStatus(r.ctx, res, obj, kube.StatusChange{Fields: fields}))
}

// titled returns an ASCII word with just its first letter in upper case.
func titled(word string) string { return strings.ToUpper(word[:1]) + strings.ToLower(word[1:]) }

func recordEvent(r *request) (starlark.Value, error) {
	obj, _, err := r.objectArg("obj")
	if err != nil {
		return nil, err
	}
	event, err := r.client.Record(r.ctx, obj, kube.Event{
		Type: titled(r.String("type")), Reason: r.String("reason"), Message: r.String("message"),
		Source: kube.DefaultManager, Namespace: r.String("namespace"),
	})
	if err != nil {
		return nil, err
	}
	return object.DictFromJSON(event.Get("{apiVersion,kind,metadata.name,metadata.namespace}").Raw), nil
}

var conditionStatusType = &runtime.Type{Name: `bool | "True" | "False" | "Unknown"`, Check: func(v starlark.Value) error {
	if _, isBool := v.(starlark.Bool); isBool {
		return nil
	}
	return runtime.OneOf("True", "False", "Unknown").Check(v)
}}

func (k *K8s) conditionModule() *runtime.Module {
	conditionType := runtime.Text("string", func(name string) error {
		if name == "" {
			return errors.New("is empty")
		}
		return nil
	}).Arg("type")
	get := inspector("get", "Returns the object's condition of a type, in any case, or None.", func(c *runtime.Call, obj *kube.Object) starlark.Value {
		if entry := obj.Condition(c.String("type")); entry.IsObject() {
			return object.DictFromJSON(entry.Raw)
		}
		return nil
	}, conditionType)
	get.Params[0] = withStatusParam
	get.Returns = runtime.Shape{Form: runtime.Within, Param: objParam.Name, Path: []string{"status", "conditions", ""}}
	return &runtime.Module{Name: "condition", Doc: "Reads and writes status.conditions.", Builtins: []*runtime.Builtin{
		get,
		k.remote(runtime.Builtin{
			Name:     "set",
			Doc:      "Adds or replaces one condition, and returns the object. Its lastTransitionTime moves only when its status does.",
			Params:   []runtime.Param{withStatusParam, conditionType, conditionStatusType.Default("status", starlark.String("True"))},
			Keywords: []runtime.Param{runtime.String.Opt("reason"), runtime.String.Opt("message"), runtime.Bool.Default("observed_generation", starlark.True)},
			Uses:     statusUses, Returns: subject,
		}, setCondition),
	}}
}

var (
	// validReason is the pattern in the standard schema of conditions, which requires a reason.
	validReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$`)
	reasonWord  = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// reasonFor makes a reason of a condition's type: "example.com/dns-ready" gives "DnsReady".
func reasonFor(conditionType string) string {
	name := conditionType[strings.LastIndex(conditionType, "/")+1:]
	if validReason.MatchString(name) {
		return name
	}
	words := reasonWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	reason := strings.Join(words, "")
	if !validReason.MatchString(reason) {
		return "Condition" + reason
	}
	return reason
}

func setCondition(r *request) (starlark.Value, error) {
	res, obj, err := r.stored()
	if err != nil {
		return nil, err
	}
	condition := kube.Condition{
		Type: r.String("type"), Status: titled(runtime.Display(r.Value("status"))), Reason: r.String("reason"), Message: r.String("message"),
	}
	if condition.Reason == "" {
		condition.Reason = reasonFor(condition.Type)
	}
	if r.Bool("observed_generation") {
		// What the script judged is its own copy, which may be older than the stored one.
		seen, err := objectIn(r.Call, "obj")
		if err != nil {
			return nil, err
		}
		condition.ObservedGeneration = seen.Generation
	}
	if r.pass != nil {
		r.pass.NoteCondition(obj, condition.Type)
	}
	return wrap(r.client.SetStatus(r.ctx, res, obj, kube.StatusChange{Conditions: []string{rawjson.Encode(condition)}}))
}
