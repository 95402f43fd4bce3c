{{- $write := "[get, list, watch, create, patch, delete]" }}
{{- range .Values.namespaces }}
{{- $privileged := has . $.Values.privilegedNamespaces }}
{{- $found := lookup "v1" "Namespace" "" . }}
{{- $isOurs := eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found) $.Release.Name }}
{{- if and $.Values.createNamespaces (or (not $found) $isOurs) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote . }}
  labels: {pod-security.kubernetes.io/enforce: {{ ternary "privileged" "baseline" $privileged }}}
  annotations:
    # Deleting it would delete the databases.
    helm.sh/resource-policy: keep
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ quote $.Release.Name }}, namespace: {{ quote . }}}
rules:
  - {apiGroups: [""], resources: [configmaps, secrets, services, persistentvolumeclaims], verbs: {{ $write }}}
  - {apiGroups: [apps], resources: [statefulsets, deployments], verbs: {{ $write }}}
  - {apiGroups: [apps], resources: [daemonsets], verbs: {{ ternary $write "[get, list, watch]" $privileged }}}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: {{ $write }}}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: {{ $write }}}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: {{ $write }}}
  - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: {{ $write }}}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: {{ $write }}}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: {{ $write }}}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: {{ $write }}}
  - {apiGroups: [k8s.mariadb.com], resources: [databases, users, grants], verbs: {{ $write }}}
  - {apiGroups: [k8s.mariadb.com], resources: [mariadbs], verbs: [list, watch]}
  - {apiGroups: [rabbitmq.com], resources: [rabbitmqclusters], verbs: [list, watch]}
  - {apiGroups: [memcached.c5c3.io], resources: [memcacheds], verbs: [list, watch]}
  - {apiGroups: [external-secrets.io], resources: [secretstores], verbs: [list, watch]}
  # Raft members get their instructions as annotations.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}
  # For Neutron's health, and the members' reports.
  - {apiGroups: [""], resources: [services/proxy, pods/proxy], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ quote $.Release.Name }}, namespace: {{ quote . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $.Release.Name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $.Release.Name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
