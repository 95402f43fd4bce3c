{{- /* How `ovenbird status`, `trace` and `check` reach the agents, and the roles that let people use them. */}}
{{- if include "ovenbird.podNetwork" . }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inquiries.ovenbird.io
spec:
  group: ovenbird.io
  scope: Cluster
  names: {kind: Inquiry, listKind: InquiryList, plural: inquiries, singular: inquiry}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Node, type: string, jsonPath: .spec.node}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A question from an ovenbird command to a node's agent, which answers in the status and deletes it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [node]
              properties:
                node: {type: string, maxLength: 253}
                question: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- range $role := list "inspect" "check" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ovenbird-{{ $role }}
  labels:
    {{- include "ovenbird.labels" (list $ $role) | nindent 4 }}
rules:
  - {apiGroups: [ovenbird.io], resources: [inquiries], verbs: [create, watch, delete]}
  {{- include "ovenbird.flowRules" $ | nindent 2 }}
  - {apiGroups: [""], resources: [namespaces, nodes, pods, services], verbs: [get, list]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
  - {apiGroups: [k8s.ovn.org], resources: [egressips, egressfirewalls, egressqoses], verbs: [get, list]}
  - {apiGroups: [policy.networking.k8s.io], resources: {{ include "ovenbird.clusterPolicies" $ }}, verbs: [get, list]}
  - {apiGroups: [k8s.ovn.org], resources: [userdefinednetworks, clusteruserdefinednetworks], verbs: [get, list]}
  - {apiGroups: [k8s.cni.cncf.io], resources: [multi-networkpolicies, network-attachment-definitions], verbs: [get, list]}
  - {apiGroups: [ovenbird.io], resources: [neutronnetworks, podinterfaces], verbs: [list]}
  {{- include "ovenbird.ignoredKinds" "[list]" | nindent 2 }}
  - {apiGroups: [ovn.openstack.c5c3.io], resources: [ovncentrals, ovnchassis], verbs: [list]}
  - {apiGroups: [neutron.openstack.c5c3.io], resources: [neutrons, neutronmetadataagents], verbs: [list]}
  {{- if eq $role "check" }}
  - {apiGroups: [""], resources: [namespaces, pods, services], verbs: [get, create, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [k8s.ovn.org], resources: [egressips, egressfirewalls, egressqoses], verbs: [create, delete]}
  - {apiGroups: [policy.networking.k8s.io], resources: {{ include "ovenbird.clusterPolicies" $ }}, verbs: [create, delete]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create, delete]}
  - {apiGroups: [k8s.ovn.org], resources: [userdefinednetworks], verbs: [create, delete]}
  - {apiGroups: [k8s.cni.cncf.io], resources: [multi-networkpolicies], verbs: [create, delete]}
  {{- end }}
{{- end }}
{{- end }}
