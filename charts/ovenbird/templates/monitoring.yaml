{{- if (.Values.monitoring).enabled }}
{{- if and (include "ovenbird.podNetwork" .) (or (hasPrefix "127." .Values.metricsAddress) (eq .Values.metricsAddress "::1")) }}
{{- fail "Prometheus cannot reach metrics on loopback: with monitoring.enabled, set metricsAddress to 0.0.0.0 or ::" }}
{{- end }}
{{- range $kind := list "PodMonitor" "PrometheusRule" }}
---
apiVersion: monitoring.coreos.com/v1
kind: {{ $kind }}
metadata:
  {{- include "ovenbird.metadata" (list $ "monitoring") | nindent 2 }}
    {{- range $name, $value := $.Values.monitoring.labels }}
    {{ quote $name }}: {{ quote $value }}
    {{- end }}
spec:
  {{- if eq $kind "PodMonitor" }}
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: ovenbird}
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
  {{- else }}
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
