{{- /* Annotations are written through the status subresource, so neither role can change a spec. */}}
{{- range $component := list "node" "cluster-manager" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "ovenbird.metadata" (list $ $component) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ovenbird-{{ $component }}
  labels:
    {{- include "ovenbird.labels" (list $ $component) | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [k8s.ovn.org], resources: [egressips], verbs: [list, watch]}
  {{- if eq $component "node" }}
  - {apiGroups: [""], resources: [namespaces, pods, services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch]}
  {{- else }}
  - {apiGroups: [k8s.ovn.org], resources: [egressips/status], verbs: [patch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ovenbird-{{ $component }}
  labels:
    {{- include "ovenbird.labels" (list $ $component) | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ovenbird-{{ $component }}}
subjects:
  - {kind: ServiceAccount, name: ovenbird-{{ $component }}, namespace: {{ $.Release.Namespace }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "ovenbird.metadata" (list . "cluster-manager") | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [ovenbird-cluster-manager], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "ovenbird.metadata" (list . "cluster-manager") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ovenbird-cluster-manager}
subjects:
  - {kind: ServiceAccount, name: ovenbird-cluster-manager, namespace: {{ .Release.Namespace }}}
