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
      # Or the namespace of a drop would become exported_namespace.
      honorLabels: true
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
  {{- else }}
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ovenbird.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  ovenbird.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
