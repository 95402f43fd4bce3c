{{- if include "ovenbird.podNetwork" . }}
{{ include "ovenbird.network.crd" (dict
      "group" "ovenbird.io" "version" "v1alpha1" "kind" "PodInterface" "plural" "podinterfaces" "scope" "Cluster") }}
      additionalPrinterColumns:
        - {name: Namespace, type: string, jsonPath: .spec.pod.namespace}
        - {name: Pod, type: string, jsonPath: .spec.pod.name}
        - {name: Interface, type: string, jsonPath: .spec.request.interface}
        - {name: Network, type: string, jsonPath: .spec.request.name}
        - {name: IPs, type: string, jsonPath: .status.ips}
        - {name: Node, type: string, jsonPath: .spec.node}
        - {name: Problem, type: string, jsonPath: .status.reason}
      schema:
        openAPIV3Schema:
          description: One of a pod's secondary interfaces, and the record of its addresses. Only Ovenbird writes these.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [node, pod, request]
              properties:
                node: {type: string, maxLength: 253}
                pod:
                  type: object
                  required: [namespace, name, uid]
                  properties:
                    namespace: {type: string, maxLength: 63}
                    name: {type: string, maxLength: 253}
                    uid: {type: string, maxLength: 253}
                request: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
{{- /* Whoever may write a definition could otherwise put pods on any physical network and VLAN of the nodes. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ovenbird-localnet
  labels:
    {{- include "ovenbird.labels" (list . "cluster-manager") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [k8s.cni.cncf.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [network-attachment-definitions]}
  matchConditions:
    - name: on-a-physical-network
      expression: >-
        ['ovn-k8s-cni-overlay', '"localnet"'].all(word, dyn(object).?spec.?config.orValue('').contains(word))
    - name: new-or-changed
      expression: >-
        oldObject == null || dyn(object).?spec != dyn(oldObject).?spec ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
  validations:
    - message: only someone who may patch ClusterUserDefinedNetworks may define a localnet network
      reason: Forbidden
      expression: authorizer.group('k8s.ovn.org').resource('clusteruserdefinednetworks').check('patch').allowed()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ovenbird-localnet
  labels:
    {{- include "ovenbird.labels" (list . "cluster-manager") | nindent 4 }}
spec:
  policyName: ovenbird-localnet
  validationActions: [Deny]
{{- if dig "aggregateToEdit" true (.Values.networks | default dict) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ovenbird-networks
  labels:
    {{- include "ovenbird.labels" (list . "networks") | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  {{- $verbs := "[get, list, watch, create, update, patch, delete]" }}
  - {apiGroups: [k8s.ovn.org], resources: [userdefinednetworks], verbs: {{ $verbs }}}
  - {apiGroups: [ovenbird.io], resources: [neutronnetworks], verbs: {{ $verbs }}}
  - {apiGroups: [k8s.cni.cncf.io], resources: [ipamclaims, multi-networkpolicies], verbs: {{ $verbs }}}
  - {apiGroups: [k8s.cni.cncf.io], resources: [network-attachment-definitions], verbs: [get, list, watch]}
{{- end }}
{{- end }}
