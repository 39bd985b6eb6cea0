{{/* The label kite/install, shortened as in kite's plain YAML, since a Deployment's selector cannot change. */}}
{{- define "CHART.install" -}}
{{- $id := printf "%s.%s" .Release.Namespace "CHART" -}}
{{- if le (len $id) 63 -}}
{{- $id -}}
{{- else -}}
{{- $plain := regexReplaceAll "[^a-z0-9]+" $id "-" -}}
{{- if le (len $plain) 52 -}}
{{- $plain -}}
{{- else -}}
{{- trunc 43 $plain | trimSuffix "-" }}-{{ sha256sum $id | trunc 8 -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* A string as it is, and any other value as JSON. */}}
{{- define "CHART.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end -}}
{{- end -}}

{{- define "CHART.image" -}}
{{- .Values.image.repository -}}
{{- if not (kindIs "invalid" .Values.image.tag) -}}
{{- with include "CHART.text" .Values.image.tag -}}
{{- if and (regexMatch ":[^/]*$" $.Values.image.repository) (or (contains "@" $.Values.image.repository) (not (hasPrefix "sha256:" .))) -}}
{{- fail "image.repository has a tag already; move it to image.tag" -}}
{{- end -}}
{{- ternary "@" ":" (hasPrefix "sha256:" .) }}{{ . -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* The flags for the values in vars, as JSON. The kubelet expands $(NAME), and reads $$ as one $. */}}
{{- define "CHART.args" -}}
{{- $args := list -}}
{{- range $name, $value := .Values.vars -}}
{{- if not (kindIs "invalid" $value) -}}
{{- $args = append $args (printf "--var=%s=%s" $name (include "CHART.text" $value) | replace "$" "$$") -}}
{{- end -}}
{{- end -}}
{{- toJson $args -}}
{{- end -}}

{{/* The container's environment, as JSON. Go's collector works harder near GOMEMLIMIT, which leaves room for what is not heap. */}}
{{- define "CHART.env" -}}
{{- $env := default list .Values.env -}}
{{- $limit := dig "limits" "memory" "" (default dict .Values.resources) -}}
{{- range $env }}{{ if eq .name "GOMEMLIMIT" }}{{ $limit = "" }}{{ end }}{{ end -}}
{{- with $limit -}}
{{- $text := include "CHART.text" . -}}
{{- $number := regexFind "^[0-9.]+" $text -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $bytes := mulf $number (get $units (trimPrefix $number $text)) | int64 -}}
{{- if lt $bytes 33554432 }}{{ fail "resources.limits.memory: want 32Mi or more, as in 512Mi or 2Gi" }}{{ end -}}
{{- $env = prepend $env (dict "name" "GOMEMLIMIT" "value" (printf "%dMiB" (div (mul $bytes 9) 10485760))) -}}
{{- end -}}
{{- toJson $env -}}
{{- end -}}

{{/*
The data of the webhooks' Secret, as JSON. An installed one stays, so an upgrade leaves no gap in trust.
Several templates need the same new one, so the first leaves it among the values.
*/}}
{{- define "CHART.certificate" -}}
{{- if not (hasKey .Values "_certificate") -}}
{{- $data := get (lookup "v1" "Secret" .Release.Namespace "SECRET") "data" -}}
{{- if not $data -}}
{{- $made := genSelfSignedCert "kite webhook" nil (list (printf "%s.%s.svc" "CHART" .Release.Namespace)) 3650 -}}
{{- $data = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) -}}
{{- end -}}
{{- $_ := set .Values "_certificate" $data -}}
{{- end -}}
{{- toJson (get .Values "_certificate") -}}
{{- end -}}
