{{- if and (include "ovenbird.podNetwork" .) (ne (toString (.Values.flowControl).enabled) "false") }}
{{- /* Service accounts share one level by default, and every node's agent lists the cluster when it starts. */}}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: ovenbird-node
  labels:
    {{- include "ovenbird.labels" (list . "node") | nindent 4 }}
spec:
  type: Limited
  limited:
    # As many as the kubelets' level, "system", since there are as many agents as kubelets.
    nominalConcurrencyShares: 30
    lendablePercent: 50
    limitResponse:
      type: Queue
      # The agents are one user, so all their lists wait in one hand of queues.
      queuing: {queues: 64, handSize: 6, queueLengthLimit: 200}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ovenbird-node
  labels:
    {{- include "ovenbird.labels" (list . "node") | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: ovenbird-node}
  # Before Kubernetes' schemas for service accounts, which are at 900 for kube-system and 9000 for the rest.
  matchingPrecedence: 850
  # So that the annotation that a new pod waits for does not queue behind lists of the whole cluster.
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: ovenbird-node, namespace: {{ quote .Release.Namespace }}}}
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {verbs: ["*"], nonResourceURLs: ["*"]}
---
{{- /* A leader whose renewals queue behind other traffic loses its Lease, and then no egress IP moves. */}}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ovenbird-leader-election
  labels:
    {{- include "ovenbird.labels" (list . "cluster-manager") | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 250
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: ovenbird-cluster-manager, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        - verbs: [get, create, update]
          apiGroups: [coordination.k8s.io]
          resources: [leases]
          namespaces: [{{ quote .Release.Namespace }}]
{{- end }}
