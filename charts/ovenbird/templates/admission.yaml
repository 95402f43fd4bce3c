{{- /* RBAC cannot say "its own node". A pod's token names the node that it runs on, and this holds the agent to it. */}}
{{- if and (include "ovenbird.podNetwork" .) .Values.node.admissionPolicy }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ovenbird-node
  labels:
    {{- include "ovenbird.labels" (list . "node") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes/status, pods/status]}
  matchConditions:
    - name: from-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:ovenbird-node'
  variables:
    - name: node
      expression: "request.kind.kind == 'Node' ? object.metadata.name : dyn(object).spec.nodeName"
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
    - name: writable
      expression: >-
        ['pod-networks', 'node-chassis-id', 'node-encap-ips', 'node-primary-ifaddr', 'host-cidrs',
         'node-masquerade-subnet', 'l3-gateway-config', 'zone-name'].map(name, 'k8s.ovn.org/' + name) +
        ['ovenbird.io/unreachable-networks', 'ovenbird.io/policy-failures', 'k8s.v1.cni.cncf.io/network-status']
  validations:
    - message: an Ovenbird agent may write only to its own Node and to that node's pods
      expression: >-
        variables.node in request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
    - message: an Ovenbird agent may change only its own k8s.ovn.org annotations
      expression: >-
        object.status == oldObject.status &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        variables.before.all(name, name in variables.after) &&
        variables.after.all(name, name in variables.writable ||
                                  (name in variables.before && variables.before[name] == variables.after[name]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ovenbird-node
  labels:
    {{- include "ovenbird.labels" (list . "node") | nindent 4 }}
spec:
  policyName: ovenbird-node
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ovenbird-node-inquiries
  labels:
    {{- include "ovenbird.labels" (list . "node") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [ovenbird.io], apiVersions: ["*"], operations: [UPDATE], resources: [inquiries/status]}
      - {apiGroups: [ovenbird.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [flowreports, clusterflowreports]}
  matchConditions:
    - name: from-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:ovenbird-node'
  validations:
    - message: an Ovenbird agent may answer only for its own node
      expression: >-
        [dyn(object), dyn(oldObject)].all(each, each == null ||
          (request.kind.kind == 'Inquiry' ? each.spec.node : each.node) in
            request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ovenbird-node-inquiries
  labels:
    {{- include "ovenbird.labels" (list . "node") | nindent 4 }}
spec:
  policyName: ovenbird-node-inquiries
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ovenbird-node-interfaces
  labels:
    {{- include "ovenbird.labels" (list . "node") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [ovenbird.io], apiVersions: ["*"], operations: [CREATE, DELETE], resources: [podinterfaces]}
  matchConditions:
    - name: from-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:ovenbird-node'
  validations:
    - message: an Ovenbird agent may create and delete only its own node's PodInterfaces
      expression: >-
        [dyn(object), dyn(oldObject)].all(each, each == null ||
          each.spec.node in request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]))
    - message: an Ovenbird agent may not answer its own PodInterface
      expression: >-
        object == null || (!has(dyn(object).status) && !has(object.metadata.finalizers) &&
                           object.metadata.?labels.orValue({}).all(name, name == 'ovenbird.io/node-hash'))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ovenbird-node-interfaces
  labels:
    {{- include "ovenbird.labels" (list . "node") | nindent 4 }}
spec:
  policyName: ovenbird-node-interfaces
  validationActions: [Deny]
{{- end }}
