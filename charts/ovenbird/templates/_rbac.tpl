{{/* A ServiceAccount with one ClusterRole. It takes (list $ COMPONENT RULES), the rules as YAML text. */}}
{{- define "ovenbird.account" -}}
{{- $name := printf "ovenbird-%s" (index . 1) -}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "ovenbird.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "ovenbird.labels" . | nindent 4 }}
rules:
  {{- index . 2 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "ovenbird.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ (first .).Release.Namespace }}}
{{- end }}

{{/* Lets a component hold the Lease of its own name. It takes (list $ COMPONENT), and then any further rules. */}}
{{- define "ovenbird.leaseRole" -}}
{{- $name := printf "ovenbird-%s" (index . 1) -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "ovenbird.metadata" . | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update]}
  {{- range slice . 2 }}
  - {{ . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "ovenbird.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ (first .).Release.Namespace }}}
{{- end }}

{{- define "ovenbird.clusterPolicies" -}}
[clusternetworkpolicies, adminnetworkpolicies, baselineadminnetworkpolicies]
{{- end }}

{{/* Rules for the kinds that are read only to say that they have no effect. It takes the verbs. */}}
{{- define "ovenbird.ignoredKinds" -}}
- apiGroups: [k8s.ovn.org]
  resources: [adminpolicybasedexternalroutes, clusternetworkconnects, egressservices, networkqoses, routeadvertisements, vteps]
  verbs: {{ . }}
- {apiGroups: [network.openshift.io], resources: [dnsnameresolvers], verbs: {{ . }}}
{{- end }}

{{/* Bound in a namespace, these give its flows. Bound in the cluster, they give all. */}}
{{- define "ovenbird.flowRules" -}}
- {apiGroups: [ovenbird.io], resources: [flowqueries, clusterflowqueries], verbs: [create, patch, delete]}
- {apiGroups: [ovenbird.io], resources: [flowreports, clusterflowreports], verbs: [list, watch]}
{{- end }}
