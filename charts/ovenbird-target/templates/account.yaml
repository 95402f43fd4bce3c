{{- if not .Values.namespaces }}
{{- fail "set namespaces to those where the operators may create children, as in --set namespaces={openstack}" }}
{{- end }}
{{- range .Values.privilegedNamespaces }}
{{- if not (has . $.Values.namespaces) }}
{{- fail (printf "privilegedNamespaces has %s, which namespaces lacks" .) }}
{{- end }}
{{- end }}
{{- if has .Release.Namespace .Values.namespaces }}
{{- fail "install this release in a namespace of its own: whoever may read Secrets in one of those could take its token" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ quote .Release.Name }}, namespace: {{ quote .Release.Namespace }}}
automountServiceAccountToken: false
---
# Kubernetes fills in a token that does not expire. Deleting the Secret revokes it.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ .Release.Name }}-token
  namespace: {{ quote .Release.Namespace }}
  annotations: {kubernetes.io/service-account.name: {{ quote .Release.Name }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ quote .Release.Name }}}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [external-secrets.io], resources: [clustersecretstores], verbs: [list, watch]}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - certificates.cert-manager.io
      - verticalpodautoscalers.autoscaling.k8s.io
      - mariadbs.k8s.mariadb.com
      - databases.k8s.mariadb.com
      - users.k8s.mariadb.com
      - grants.k8s.mariadb.com
      - rabbitmqclusters.rabbitmq.com
      - memcacheds.memcached.c5c3.io
      - clustersecretstores.external-secrets.io
      - secretstores.external-secrets.io
      - httproutes.gateway.networking.k8s.io
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ quote .Release.Name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote .Release.Name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote .Release.Name }}, namespace: {{ quote .Release.Namespace }}}
