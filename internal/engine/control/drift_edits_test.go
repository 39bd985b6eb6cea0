package control_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
)

// A spot is a returned value, and where it is in the manifest and in the live object.
type spot struct {
	value gjson.Result
	// key is the name of its field, or for a list's item that of the list.
	key                string
	inManifest, inLive string
	// list is set for an item of a list.
	list gjson.Result
	// freeForm says that the server takes a value of any type here.
	freeForm bool
}

// spotsOf lists all values of a manifest, except those that name the object.
func spotsOf(manifest, live gjson.Result) (spots []spot) {
	var walk func(at spot, live gjson.Result)
	walk = func(at spot, live gjson.Result) {
		if slices.Contains([]string{".apiVersion", ".kind", ".metadata.name"}, at.inManifest) {
			return
		}
		if at.inManifest != "" && at.inManifest != ".metadata" {
			found := at
			found.inManifest, found.inLive = at.inManifest[1:], at.inLive[1:]
			spots = append(spots, found)
		}
		if at.value.IsObject() {
			at.value.ForEach(func(key, value gjson.Result) bool {
				step := "." + gjson.Escape(key.Str)
				freeForm := manifest.Get("kind").Str == "Gadget" && strings.HasPrefix(at.inManifest, ".spec")
				walk(spot{value: value, key: key.Str, inManifest: at.inManifest + step, inLive: at.inLive + step, freeForm: freeForm}, rawjson.Member(live, key.Str))
				return true
			})
		}
		if at.value.IsArray() {
			for i, item := range at.value.Array() {
				if j := slices.IndexFunc(live.Array(), func(stored gjson.Result) bool { return looksLike(stored, item) }); j >= 0 {
					next := spot{value: item, key: at.key, list: at.value, freeForm: at.freeForm}
					next.inManifest, next.inLive = fmt.Sprint(at.inManifest, ".", i), fmt.Sprint(at.inLive, ".", j)
					walk(next, live.Array()[j])
				}
			}
		}
	}
	walk(spot{value: manifest}, live)
	return spots
}

// itemKeys are the fields by which the samples' lists are keyed.
var itemKeys = []string{"name", "port", "containerPort", "protocol", "mountPath", "ip", "topologyKey"}

func looksLike(stored, item gjson.Result) bool {
	if !item.IsObject() {
		return stored.Raw == item.Raw
	}
	return !slices.ContainsFunc(itemKeys, func(key string) bool { return item.Get(key).Exists() && item.Get(key).Raw != stored.Get(key).Raw })
}

// An edit makes a new value of the one at a spot. "" removes it.
type edit func(old gjson.Result) string

func become(raw string) edit { return func(gjson.Result) string { return raw } }

// setting returns the edit that sets the members of a JSON mapping, and removes those that are null in it.
func setting(members string) edit {
	return func(old gjson.Result) string {
		text := old.Raw
		gjson.Parse(members).ForEach(func(key, value gjson.Result) bool {
			if value.Type == gjson.Null {
				text = rawjson.Delete(text, key.Str)
			} else {
				text = rawjson.Set(text, key.Str, value.Raw)
			}
			return true
		})
		return text
	}
}

func (e edit) at(path, document string) string {
	if raw := e(gjson.Get(document, path)); raw != "" {
		return rawjson.Set(document, path, raw)
	}
	return rawjson.Delete(document, path)
}

// An editClass proposes edits of a spot. The server refuses many of them.
type editClass struct {
	name    string
	propose func(at spot) []edit
	// byScript says that the handler returns the edit, and then takes it back.
	byScript bool
}

var editClasses = []editClass{
	{name: "change", propose: changes},
	{name: "remove", propose: func(spot) []edit { return []edit{become("")} }},
	{name: "swap a union's member", propose: swaps},
	{name: "re-key an item", propose: rekeyings},
	{name: "fill an empty value", propose: fillings},
	{name: "the script swaps a union's member", propose: swaps, byScript: true},
}

func changes(at spot) (edits []edit) {
	switch {
	case at.value.IsArray():
		edits = append(edits, func(old gjson.Result) string { return old.Get("@reverse").Raw })
	case !at.value.IsObject():
		edits = append(edits, become(another(at.value)))
	}
	if at.freeForm {
		edits = append(edits, become(`"text"`), become(`{"other":1}`), become(`{}`), become(`[1]`), become(`null`))
	}
	return edits
}

var otherWords = map[string]string{
	"UDP": "SCTP", "Never": "OnFailure", "Forbid": "Allow", "Prefix": "Exact", "DoNotSchedule": "ScheduleAnyway",
	"RuntimeDefault": "Unconfined", "None": "ClientIP", "spec.nodeName": "metadata.name", "192.0.2.1": "192.0.2.2",
	"1000m": "2", "1024Gi": "1Gi", "2048Mi": "1Gi", "dXNy": "eA==", "AAEC": "eA==", "0 0 29 2 *": "1 0 29 2 *",
}

// another returns a value that could stand in place of a scalar.
func another(scalar gjson.Result) string {
	switch {
	case scalar.IsBool():
		return strconv.FormatBool(!scalar.Bool())
	case scalar.Type == gjson.Number:
		return fmt.Sprint(scalar.Num + 1)
	case otherWords[scalar.Str] != "":
		return rawjson.Quote(otherWords[scalar.Str])
	}
	return rawjson.Quote(scalar.Str + "2")
}

// unions say what to set in a mapping that has a member, which may be a gjson query.
var unions = []struct{ has, set string }{
	{"emptyDir", `{"emptyDir":null,"hostPath":{"path":"/tmp"}}`},
	{"configMap", `{"configMap":null,"secret":{"secretName":"other"}}`},
	{"configMapRef", `{"configMapRef":null,"secretRef":{"name":"other"}}`},
	{"value", `{"value":null,"valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}`},
	{"valueFrom", `{"valueFrom":null,"value":"other"}`},
	{"fieldRef", `{"fieldRef":null,"secretKeyRef":{"name":"other","key":"k"}}`},
	{"httpGet", `{"httpGet":null,"tcpSocket":{"port":1}}`},
	{"exec", `{"exec":null,"grpc":{"port":1}}`},
	{"minAvailable", `{"minAvailable":null,"maxUnavailable":1}`},
	{"number", `{"number":null,"name":"http"}`},
	{"service", `{"service":null,"resource":{"kind":"Bucket","name":"other"}}`},
	{"namespaceSelector", `{"namespaceSelector":null,"ipBlock":{"cidr":"192.0.2.0/24"}}`},
	{"averageUtilization", `{"averageUtilization":null,"type":"AverageValue","averageValue":"1"}`},
	{"allowPrivilegeEscalation", `{"allowPrivilegeEscalation":null,"privileged":true}`},
	{"binaryData.blob", `{"binaryData.blob":null,"data.blob":"text"}`},
	{"sessionAffinity", `{"sessionAffinity":"ClientIP","sessionAffinityConfig":{"clientIP":{"timeoutSeconds":5}}}`},
	{`[type].#(=="RollingUpdate")`, `{"type":"Recreate","rollingUpdate":null}`},
	{`[type].#(=="RollingUpdate")`, `{"type":"OnDelete","rollingUpdate":null}`},
	{`[type].#(=="RuntimeDefault")`, `{"type":"Localhost","localhostProfile":"other"}`},
	{`[type].#(=="ClusterIP")`, `{"type":"NodePort","externalTrafficPolicy":"Local"}`},
	{`[type].#(=="ClusterIP")`, `{"type":"ExternalName","externalName":"example.com"}`},
}

func swaps(at spot) (edits []edit) {
	for _, union := range unions {
		if at.value.IsObject() && at.value.Get(union.has).Exists() {
			edits = append(edits, setting(union.set))
		}
	}
	return edits
}

// rekeyings give an item a new key, or that of another item.
func rekeyings(at spot) (edits []edit) {
	if !at.list.Exists() {
		return nil
	}
	if !at.value.IsObject() {
		return []edit{become(another(at.value))}
	}
	set := func(key, raw string) { edits = append(edits, setting(rawjson.Set("{}", key, raw))) }
	for _, key := range itemKeys {
		if !at.value.Get(key).Exists() {
			continue
		}
		set(key, another(at.value.Get(key)))
		for _, sibling := range at.list.Get("#." + key).Array() {
			set(key, sibling.Raw)
		}
	}
	if at.key == "ports" {
		set("protocol", `"SCTP"`)
	}
	return edits
}

// fillers are by the name of the empty field.
var fillers = map[string][]string{
	"podSelector": {`{"matchLabels":{"a":"b"}}`}, "namespaceSelector": {`{"matchLabels":{"a":"b"}}`}, "labelSelector": {`{"matchLabels":{"a":"b"}}`},
	"selector": {`{"matchLabels":{"a":"b"}}`, `{"a":"b"}`}, "emptyDir": {`{"medium":"Memory"}`},
	"resources": {`{"limits":{"cpu":"2"}}`}, "limits": {`{"cpu":"2"}`}, "min": {`{"storage":"1Mi"}`},
	"ingress": {`[{}]`}, "tls": {`[{"secretName":"other"}]`}, "imagePullSecrets": {`[{"name":"other"}]`},
	"items": {`[{"key":"k","path":"p"}]`}, "externalIPs": {`["192.0.2.1"]`},
}

func fillings(at spot) (edits []edit) {
	anyFiller, isEmpty := map[string]string{`{}`: `{"a":"b"}`, `[]`: `["a"]`, `""`: `"ZnVs"`}[at.value.Raw]
	if !isEmpty {
		return nil
	}
	for _, raw := range fillers[at.key] {
		edits = append(edits, become(raw))
	}
	if edits == nil {
		edits = append(edits, become(anyFiller))
	}
	return edits
}
