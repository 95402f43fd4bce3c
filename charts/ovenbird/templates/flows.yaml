{{- /* How `ovenbird flows` and `preview` reach the agents, and the role that lets people see a namespace's flows. */}}
{{- if include "ovenbird.podNetwork" . }}
{{- range $prefix := list "" "Cluster" }}
{{- range $kind, $plural := dict "FlowQuery" "flowqueries" "FlowReport" "flowreports" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ lower $prefix }}{{ $plural }}.ovenbird.io
spec:
  group: ovenbird.io
  scope: {{ $prefix | default "Namespaced" }}
  names: {kind: {{ $prefix }}{{ $kind }}, plural: {{ lower $prefix }}{{ $plural }}}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          {{- if eq $kind "FlowQuery" }}
          description: A question from an ovenbird command to all agents. It is deleted a minute after its last change.
          properties:
            spec:
              type: object
              properties:
                pod: {type: string, maxLength: 253}
                verdict: {type: string, enum: [dropped, allowed]}
                sinceSeconds: {type: integer, minimum: 0}
                follow: {type: boolean}
                renewals: {type: integer}
          {{- else }}
          description: One agent's answer to a query, with which it is deleted.
          required: [node]
          properties:
            node: {type: string}
            nodes: {type: integer}
            ready: {type: boolean}
            sequence: {type: string}
            flows: {type: string}
            more: {type: boolean}
            skipped: {type: integer}
            omitted: {type: integer}
            dropsSince: {type: integer}
            allowedSince: {type: integer}
            problem: {type: string}
            settings: {type: string}
          {{- end }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ovenbird-flows
  labels:
    {{- include "ovenbird.labels" (list . "flows") | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: {{ dig "aggregateToEdit" true (.Values.flows | default dict) | quote }}
rules:
  {{- include "ovenbird.flowRules" . | nindent 2 }}
{{- end }}
