{{/* Not empty if the pod network is wanted. After `helm upgrade --reuse-values` the value may be missing. */}}
{{- define "ovenbird.podNetwork" -}}
{{- if and (ne (toString (.Values.podNetwork).enabled) "false") (not (.Values.podNetwork).uninstall) }}true{{ end }}
{{- end }}

{{/* Empty if it is turned off. This value may be missing too. */}}
{{- define "ovenbird.healthzPort" -}}
{{- $port := .Values.node.healthzPort -}}
{{- if kindIs "invalid" $port }}10256{{ else if $port }}{{ $port }}{{ end }}
{{- end }}

{{/* Not empty if the cluster manager chooses the number of its own replicas. */}}
{{- define "ovenbird.scalesItself" -}}
{{- if kindIs "invalid" .Values.clusterManager.replicas }}true{{ end }}
{{- end }}

{{/* These take (list $ COMPONENT). */}}
{{- define "ovenbird.selector" -}}
app.kubernetes.io/name: ovenbird
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "ovenbird.labels" -}}
{{ include "ovenbird.selector" . }}
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "ovenbird.metadata" -}}
name: ovenbird-{{ index . 1 }}
namespace: {{ (first .).Release.Namespace }}
labels:
  {{- include "ovenbird.labels" . | nindent 2 }}
{{- end }}

{{- define "ovenbird.imageReference" -}}
{{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- end }}

{{- define "ovenbird.image" -}}
image: {{ include "ovenbird.imageReference" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "ovenbird.anyPod" -}}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The pod network's own pods run before there is a pod network or a Service. */}}
{{- define "ovenbird.pod" -}}
hostNetwork: true
dnsPolicy: Default
{{ include "ovenbird.anyPod" . }}
{{- end }}

{{- define "ovenbird.unprivileged" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* The flags that both programs take. It takes (list $ METRICS_PORT). */}}
{{- define "ovenbird.args" -}}
{{- $values := (first .).Values -}}
{{- $network := include "ovenbird.network" (first .) | fromJson -}}
{{- $host := ternary (printf "[%s]" $values.metricsAddress) $values.metricsAddress (contains ":" $values.metricsAddress) -}}
- {{ printf "--k8s-apiserver=%s" $network.apiServer.url | quote }}
- {{ printf "--cluster-subnets=%s" (join "," $network.pods.ranges) | quote }}
{{- with $network.serviceFlag }}
- {{ printf "--k8s-service-cidrs=%s" (join "," .) | quote }}
{{- end }}
{{- range $family := list "v4" "v6" }}
- {{ printf "--gateway-%s-join-subnet=%s" $family (get $values.internalSubnets.join $family) | quote }}
- {{ printf "--gateway-%s-masquerade-subnet=%s" $family (get $values.internalSubnets.masquerade $family) | quote }}
- {{ printf "--cluster-manager-%s-transit-subnet=%s" $family (get $values.internalSubnets.transit $family) | quote }}
{{- end }}
- {{ printf "--metrics-bind-address=%s:%d" $host (int (index . 1)) | quote }}
- --egressip-reachability-total-timeout={{ $values.egressIP.timeoutSeconds }}
- --egressip-node-healthcheck-port={{ $values.egressIP.probePort }}
- --log-level={{ $values.logLevel }}
{{- if eq (toString $values.logFormat) "json" }}
- --log-format=json
{{- end }}
{{- end }}

{{/* It takes (list $ METRICS_PORT). */}}
{{- define "ovenbird.probes" -}}
{{- $address := (first .).Values.metricsAddress -}}
{{- $host := ternary "127.0.0.1" $address (has $address (list "" "0.0.0.0" "::")) -}}
{{ include "ovenbird.probesAt" (list $host (index . 1)) }}
{{- end }}

{{/* It takes (list HOST METRICS_PORT). An empty host is the pod's address. */}}
{{- define "ovenbird.probesAt" -}}
{{- $host := ternary "" (printf "host: %q, " (first .)) (empty (first .)) -}}
ports:
  - {name: metrics, containerPort: {{ index . 1 }}}
readinessProbe:
  httpGet: { {{- $host }}port: metrics, path: /readyz}
  periodSeconds: 2
  timeoutSeconds: 5
livenessProbe:
  httpGet: { {{- $host }}port: metrics, path: /healthz}
  periodSeconds: 15
  timeoutSeconds: 10
  failureThreshold: 4
{{- end }}

{{/* A daemon that is busy for minutes is stuck. It takes the command that asks it, as a list. */}}
{{- define "ovenbird.daemonProbe" -}}
livenessProbe:
  exec:
    command: {{ toJson . }}
  initialDelaySeconds: 30
  periodSeconds: 30
  timeoutSeconds: 25
  failureThreshold: 5
{{- end }}
