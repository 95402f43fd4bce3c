{{/*
An operator's admission webhook, which refuses a PriorityClass that does not exist. It takes the dict of
ovenbird.operator. The operator puts its certificate into the configuration.
*/}}
{{- define "ovenbird.webhook" -}}
{{- $self := list .root .component -}}
{{- $classes := list -}}
{{- range .prioritised }}
  {{- $classes = append $classes (printf "object.?spec%s.?priorityClassName.orValue('')" (replace "." ".?" .)) }}
{{- end -}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "ovenbird.metadata" $self | nindent 2 }}
spec:
  selector:
    {{- include "ovenbird.selector" $self | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: {{ include "ovenbird.webhookPort" . }}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: ovenbird-{{ .component }}
  labels:
    {{- include "ovenbird.labels" $self | nindent 4 }}
webhooks:
  - name: {{ .component }}.ovenbird.io
    admissionReviewVersions: [v1]
    sideEffects: None
    # It never blocks a write by being away. The operator then reports the missing class in a condition.
    failurePolicy: Ignore
    timeoutSeconds: 3
    clientConfig:
      service: {name: ovenbird-{{ .component }}, namespace: {{ .root.Release.Namespace }}}
    rules:
      - {apiGroups: [{{ .group }}], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: {{ toJson .kinds }}}
    matchConditions:
      - name: changes-the-spec
        expression: oldObject == null || object.spec != oldObject.spec
      - name: names-a-class
        expression: "[{{ join ", " $classes }}].exists(name, name != '')"
{{- end }}

{{- define "ovenbird.webhookPort" }}9443{{ end }}
