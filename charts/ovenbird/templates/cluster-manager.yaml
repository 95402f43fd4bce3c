{{- define "ovenbird.managerDefaults" -}}
priorityClassName: system-cluster-critical
tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists}
  - {key: node.kubernetes.io/network-unavailable, operator: Exists}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  - {key: CriticalAddonsOnly, operator: Exists}
{{- end }}
{{- if include "ovenbird.podNetwork" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ovenbird.metadata" (list . "cluster-manager") | nindent 2 }}
spec:
  {{- if not (include "ovenbird.scalesItself" .) }}
  replicas: {{ .Values.clusterManager.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "ovenbird.selector" (list . "cluster-manager") | nindent 6 }}
  # A pod holds its port on the host, so on a single node the old one has to go first.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      {{- include "ovenbird.podMetadata" (list . "cluster-manager" .Values.clusterManager.podAnnotations) | nindent 6 }}
    spec:
      {{- include "ovenbird.pod" . | nindent 6 }}
      serviceAccountName: ovenbird-cluster-manager
      nodeSelector: {{ toJson .Values.clusterManager.nodeSelector }}
      {{- $defaults := include "ovenbird.managerDefaults" . | fromYaml }}
      {{- include "ovenbird.scheduling" (list .Values.clusterManager $defaults) | nindent 6 }}
      securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534}
      containers:
        - name: cluster-manager
          {{- include "ovenbird.image" . | nindent 10 }}
          command: [ovenbird, cluster-manager]
          args:
            {{- include "ovenbird.args" (list . .Values.clusterManager.metricsPort) | nindent 12 }}
            {{- if include "ovenbird.scalesItself" . }}
            - --scale-deployment=ovenbird-cluster-manager
            {{- end }}
            {{- range .Values.clusterManager.extraArgs }}
            - {{ quote . }}
            {{- end }}
          securityContext:
            {{- include "ovenbird.unprivileged" . | nindent 12 }}
          resources: {{ toJson .Values.clusterManager.resources }}
          {{- include "ovenbird.probes" (list . .Values.clusterManager.metricsPort) | nindent 10 }}
{{- end }}
