{{/* Not empty if the chart is to install that CRD. It takes (list $ NAME), or (list $ VALUES_BLOCK NAME) if that is not `policy`. */}}
{{- define "ovenbird.installsCRD" -}}
{{- $root := first . }}
{{- $block := get $root.Values (ternary (index . 1) "policy" (eq (len .) 3)) | default dict }}
{{- if and (include "ovenbird.podNetwork" $root) (dig "installCRDs" true $block) }}
  {{- $found := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (last .) }}
  {{- $release := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found }}
  {{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" $found }}
  {{- if or (not $found) (and (eq $release $root.Release.Name) (eq $namespace $root.Release.Namespace)) }}true{{ end }}
{{- end }}
{{- end }}

{{/* It has no rule in CEL, because the API server multiplies a rule's cost by the lengths of the lists around it. */}}
{{- define "ovenbird.policy.selector" -}}
type: object
x-kubernetes-map-type: atomic
properties:
  matchLabels: {type: object, maxProperties: 256, additionalProperties: {type: string}}
  matchExpressions:
    type: array
    maxItems: 256
    items:
      type: object
      required: [key, operator]
      properties:
        key: {type: string}
        operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
        values: {type: array, items: {type: string}}
{{- end }}

{{- define "ovenbird.policy.port" -}}
{type: integer, format: int32, minimum: 1, maximum: 65535}
{{- end }}

{{- define "ovenbird.policy.conditions" -}}
description: Ready, and Ready-In-Zone-NODE for nodes that report a failure.
{{ include "ovenbird.conditionList" . }}
{{- end }}

{{- define "ovenbird.conditionList" -}}
type: array
x-kubernetes-list-type: map
x-kubernetes-list-map-keys: [type]
items:
  type: object
  required: [type, status, reason, message, lastTransitionTime]
  properties:
    type: {type: string}
    status: {type: string, enum: ["True", "False", Unknown]}
    reason: {type: string}
    message: {type: string}
    observedGeneration: {type: integer, format: int64}
    lastTransitionTime: {type: string, format: date-time}
{{- end }}

{{- define "ovenbird.policy.onlyName" -}}
x-kubernetes-validations:
  - {rule: "self.metadata.name == 'default'", message: its name has to be default}
{{- end }}

{{/* The rest take a dictionary that describes a kind, as in clusternetworkpolicy-crd.yaml. isOld means v1alpha1. */}}
{{- define "ovenbird.policy.pods" -}}
namespaces:
  description: All pods of the namespaces that this selects.
  {{- include "ovenbird.policy.selector" . | nindent 2 }}
pods:
  description: The pods that both selectors pick.
  type: object
  required: [podSelector{{ if .isOld }}, namespaceSelector{{ end }}]
  properties:
    namespaceSelector:
      {{- include "ovenbird.policy.selector" . | nindent 6 }}
    podSelector:
      {{- include "ovenbird.policy.selector" . | nindent 6 }}
{{- end }}

{{- define "ovenbird.policy.egressPeers" -}}
nodes:
  description: The addresses of the nodes that this selects.
  {{- include "ovenbird.policy.selector" . | nindent 2 }}
networks:
  description: CIDRs. They match pods and nodes too.
  type: array
  minItems: 1
  maxItems: 25
  x-kubernetes-list-type: set
  items: {type: string, maxLength: 43, format: cidr}
{{- if ne .short "banp" }}
domainNames:
  description: DNS names. A leading "*." stands for one or more labels.
  type: array
  minItems: 1
  maxItems: 25
  x-kubernetes-list-type: set
  items: {type: string, maxLength: 256, pattern: '^(\*\.)?[-\w]+(\.[-\w]+)+\.?$'}
{{- end }}
{{- end }}

{{- define "ovenbird.policy.ports" -}}
{{- $port := include "ovenbird.policy.port" . -}}
{{- $protocol := "{type: string, enum: [TCP, UDP, SCTP], default: TCP}" -}}
{{ if .isOld }}ports{{ else }}protocols{{ end }}:
  description: Without this, the rule is for all of IP.
  type: array
  minItems: 1
  maxItems: {{ .most }}
  items:
    type: object
    minProperties: 1
    maxProperties: 1
    properties:
      {{- if .isOld }}
      namedPort: {type: string, description: A port's name in the destination pod.}
      portNumber:
        type: object
        required: [port]
        properties: {protocol: {{ $protocol }}, port: {{ $port }}}
      portRange:
        type: object
        required: [start, end]
        properties: {protocol: {{ $protocol }}, start: {{ $port }}, end: {{ $port }}}
      {{- else }}
      destinationNamedPort: {type: string, description: A port's name in the destination pod.}
      {{- range list "tcp" "udp" "sctp" }}
      {{ . }}:
        type: object
        required: [destinationPort]
        properties:
          destinationPort:
            type: object
            minProperties: 1
            maxProperties: 1
            properties:
              number: {{ $port }}
              range:
                type: object
                required: [start, end]
                properties: {start: {{ $port }}, end: {{ $port }}}
                x-kubernetes-validations: [{rule: self.start < self.end, message: start has to be less than end}]
      {{- end }}
      {{- end }}
{{- end }}

{{/* It takes (list DICTIONARY "from") or (list DICTIONARY "to"). */}}
{{- define "ovenbird.policy.rules" -}}
{{- $kind := first . -}}
description: The first rule that matches decides.
type: array
maxItems: {{ $kind.most }}
items:
  type: object
  required: [action, {{ last . }}]
  {{- if and (eq (last .) "to") (not $kind.isOld) }}
  x-kubernetes-validations:
    - rule: self.action == 'Accept' || !self.to.exists(peer, has(peer.domainNames))
      message: only a rule that accepts may have domainNames
    - rule: >-
        !has(self.protocols) || !self.protocols.exists(each, has(each.destinationNamedPort)) ||
        self.to.all(peer, has(peer.namespaces) || has(peer.pods))
      message: only pods have named ports, so they cannot go with nodes, networks or domainNames
  {{- else if eq (last .) "to" }}
  x-kubernetes-validations:
    - rule: >-
        !has(self.ports) || !self.ports.exists(each, has(each.namedPort)) ||
        self.to.all(peer, has(peer.namespaces) || has(peer.pods))
      message: only pods have named ports, so they cannot go with nodes, networks or domainNames
  {{- end }}
  properties:
    name: {type: string, maxLength: 100}
    action: {type: string, enum: {{ toJson $kind.actions }}}
    {{- include "ovenbird.policy.ports" $kind | nindent 4 }}
    {{ last . }}:
      type: array
      minItems: 1
      maxItems: {{ $kind.most }}
      items:
        type: object
        minProperties: 1
        maxProperties: 1
        properties:
          {{- include "ovenbird.policy.pods" $kind | nindent 10 }}
          {{- if eq (last .) "to" }}
          {{- include "ovenbird.policy.egressPeers" $kind | nindent 10 }}
          {{- end }}
{{- end }}

{{- define "ovenbird.policy.crd" -}}
{{- $plural := printf "%sies" (lower .kind | trimSuffix "y") }}
{{- if include "ovenbird.installsCRD" (list .root (printf "%s.policy.networking.k8s.io" $plural)) }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ $plural }}.policy.networking.k8s.io
  annotations:
    # A group under k8s.io needs this. It names the review of the API that this schema follows.
    api-approved.kubernetes.io: https://github.com/kubernetes-sigs/network-policy-api/pull/{{ if .isOld }}30{{ else }}347{{ end }}
    # Deleting it would delete every policy.
    helm.sh/resource-policy: keep
spec:
  group: policy.networking.k8s.io
  scope: Cluster
  names:
    kind: {{ .kind }}
    listKind: {{ .kind }}List
    plural: {{ $plural }}
    singular: {{ lower .kind }}
    shortNames: [{{ .short }}]
  versions:
    - name: {{ if .isOld }}v1alpha1{{ else }}v1alpha2{{ end }}
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        {{- if not .isOld }}
        - {name: Tier, type: string, jsonPath: .spec.tier}
        {{- end }}
        {{- if ne .short "banp" }}
        - {name: Priority, type: integer, jsonPath: .spec.priority}
        {{- end }}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: {{ .about }}
          type: object
          required: [spec]
          {{- if eq .short "banp" }}
          {{- include "ovenbird.policy.onlyName" . | nindent 10 }}
          {{- end }}
          properties:
            spec:
              type: object
              required: [subject{{ if ne .short "banp" }}, priority{{ end }}{{ if not .isOld }}, tier{{ end }}]
              properties:
                {{- if not .isOld }}
                tier:
                  description: Admin is asked before NetworkPolicies, and Baseline after them.
                  type: string
                  enum: [Admin, Baseline]
                {{- end }}
                {{- if ne .short "banp" }}
                priority:
                  description: The lowest is asked first. Equal ones go by name.
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 1000
                {{- end }}
                subject:
                  description: The pods that the rules are for.
                  type: object
                  minProperties: 1
                  maxProperties: 1
                  properties:
                    {{- include "ovenbird.policy.pods" . | nindent 20 }}
                ingress:
                  {{- include "ovenbird.policy.rules" (list . "from") | nindent 18 }}
                egress:
                  {{- include "ovenbird.policy.rules" (list . "to") | nindent 18 }}
            status:
              type: object
              properties:
                conditions:
                  {{- include "ovenbird.policy.conditions" . | nindent 18 }}
{{- end }}
{{- end }}
