{{/*
What every workload lets its user set. After `helm upgrade --reuse-values` a key may be missing, so the defaults of
values.yaml are given again where these are used. An empty value is a choice, and is kept.
*/}}

{{/* It takes (list VALUES DEFAULTS): the workload's block of the values, and what stands in for a missing key. */}}
{{- define "ovenbird.scheduling" -}}
{{- $chosen := deepCopy (last .) -}}
{{- range $key, $value := pick (first .) "priorityClassName" "tolerations" }}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $chosen $key $value }}{{ end }}
{{- end -}}
tolerations: {{ toJson ($chosen.tolerations | default list) }}
{{- with $chosen.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- end }}

{{/* For a DaemonSet. It takes the block of the values. */}}
{{- define "ovenbird.onEveryNode" -}}
{{- $defaults := dict "priorityClassName" "system-node-critical" "tolerations" (list (dict "operator" "Exists")) -}}
{{ include "ovenbird.scheduling" (list . $defaults) }}
{{- end }}

{{/* It takes (list $ COMPONENT ANNOTATIONS). */}}
{{- define "ovenbird.podMetadata" -}}
labels:
  {{- include "ovenbird.labels" . | nindent 2 }}
{{- with index . 2 }}
annotations: {{ toJson . }}
{{- end }}
{{- end }}
