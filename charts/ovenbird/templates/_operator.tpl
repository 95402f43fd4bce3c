{{/*
An operator's Deployment, account and roles. It takes a dict:
  root       $
  component  the subcommand of `ovenbird`, which also names the objects
  values     its block of the values
  port       that of /metrics and the probes
  args       its own flags, as a list
  rules      those of its ClusterRole, as YAML text
  group, kinds, prioritised
             for its webhook: the API group, the plurals, and the paths below spec of blocks with a priorityClassName
*/}}
{{- define "ovenbird.operator" -}}
{{- $self := list .root .component -}}
{{ include "ovenbird.account" (append $self (print .rules "\n" (include "ovenbird.anyOperatorRules" .))) }}
{{ include "ovenbird.leaseRole" $self }}
{{ include "ovenbird.webhook" . }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ovenbird.metadata" $self | nindent 2 }}
spec:
  replicas: {{ .values.replicas }}
  selector:
    matchLabels:
      {{- include "ovenbird.selector" $self | nindent 6 }}
  template:
    metadata:
      {{- include "ovenbird.podMetadata" (append $self .values.podAnnotations) | nindent 6 }}
    spec:
      {{- include "ovenbird.anyPod" .root | nindent 6 }}
      serviceAccountName: ovenbird-{{ .component }}
      nodeSelector: {{ toJson .values.nodeSelector }}
      {{- include "ovenbird.scheduling" (list .values dict) | nindent 6 }}
      securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534}
      containers:
        - name: {{ .component }}
          {{- include "ovenbird.image" .root | nindent 10 }}
          command: [ovenbird, {{ .component }}]
          args:
            - --metrics-bind-address=:{{ .port }}
            - --webhook-bind-address=:{{ include "ovenbird.webhookPort" . }}
            {{- if not (kindIs "invalid" .root.Values.clustersNamespace) }}
            - {{ printf "--clusters-namespace=%s" .root.Values.clustersNamespace | quote }}
            {{- end }}
            - --log-level={{ .root.Values.logLevel }}
            {{- if eq (toString .root.Values.logFormat) "json" }}
            - --log-format=json
            {{- end }}
            {{- range concat .args (.values.extraArgs | default list) }}
            - {{ quote . }}
            {{- end }}
          securityContext:
            {{- include "ovenbird.unprivileged" .root | nindent 12 }}
          resources: {{ toJson .values.resources }}
          {{- include "ovenbird.probesAt" (list "" .port) | nindent 10 }}
{{- end }}

{{- define "ovenbird.anyOperatorRules" -}}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
# A resource whose children are on a target cluster has one of these at home.
- {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [get, list, watch, create, patch, delete]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [ovenbird-{{ .component }}]
  verbs: [get, update]
- {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}
