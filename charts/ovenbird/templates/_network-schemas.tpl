{{/* A CRD of secondary networks, up to its version's schema. It takes a dict: group, version, kind, plural, short and scope. */}}
{{- define "ovenbird.network.crd" -}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ .plural }}.{{ .group }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: {{ .group }}
  scope: {{ .scope | default "Namespaced" }}
  names:
    kind: {{ .kind }}
    listKind: {{ .kind }}List
    plural: {{ .plural }}
    singular: {{ .singular | default (lower .kind) }}
    {{- with .short }}
    shortNames: [{{ . }}]
    {{- end }}
  versions:
    - name: {{ .version }}
      served: true
      storage: true
{{- end }}

{{- define "ovenbird.network.status" -}}
subresources:
  status: {}
additionalPrinterColumns:
  {{- range . }}
  - {{ . }}
  {{- end }}
  - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
{{- end }}

{{- define "ovenbird.network.created" -}}
{name: Created, type: string, jsonPath: '.status.conditions[?(@.type=="NetworkCreated")].status'}
{{- end }}

{{- define "ovenbird.network.cidr" -}}
{type: string, maxLength: 43, format: cidr}
{{- end }}

{{/* The block of one topology. It takes the block's name. */}}
{{- define "ovenbird.network.block" -}}
{{- $cidr := include "ovenbird.network.cidr" . -}}
type: object
required: [role{{ if eq . "layer3" }}, subnets{{ else if eq . "localnet" }}, physicalNetworkName{{ end }}]
properties:
  role:
    description: Ovenbird refuses Primary in the status.
    type: string
    enum: [Secondary{{ if ne . "localnet" }}, Primary{{ end }}]
  mtu:
    description: Without this, that of the default network{{ if eq . "localnet" }} plus 100{{ end }}.
    type: integer
    format: int32
    minimum: 576
    maximum: 65536
  {{- if eq . "layer3" }}
  subnets:
    description: One for each family.
    type: array
    minItems: 1
    maxItems: 400
    items:
      type: object
      required: [cidr]
      properties:
        cidr: {{ $cidr }}
        hostSubnet: {type: integer, format: int32, minimum: 1, maximum: 127, description: "The length of a node's part: by default 24, or 64 in IPv6."}
  {{- else }}
  subnets: {description: One for each family., type: array, minItems: 1, maxItems: 2, items: {{ $cidr }}}
  ipam:
    type: object
    properties:
      mode: {type: string, enum: [Enabled, Disabled], description: With Disabled a pod gets only a MAC address.}
      lifecycle: {type: string, enum: [Persistent], description: Lets pods use IPAMClaims.}
  {{- end }}
  {{- if eq . "localnet" }}
  physicalNetworkName:
    description: A name in the chart's networks.physical, or in the nodes' ovn-bridge-mappings.
    type: string
    minLength: 1
    maxLength: 253
    pattern: '^[^,:]+$'
  excludeSubnets: {description: No pod gets these., type: array, minItems: 1, maxItems: 25, items: {{ $cidr }}}
  vlan:
    type: object
    required: [mode, access]
    properties:
      mode: {type: string, enum: [Access]}
      access:
        type: object
        required: [id]
        properties:
          id: {type: integer, format: int32, minimum: 1, maximum: 4094}
  {{- else }}
  {{- range $field := ternary (list "joinSubnets") (list "joinSubnets" "reservedSubnets" "infrastructureSubnets" "defaultGatewayIPs") (eq . "layer3") }}
  {{ $field }}: {description: Only for the role Primary., type: array, maxItems: 25, items: {type: string, maxLength: 43}}
  {{- end }}
  {{- end }}
{{- if ne . "layer3" }}
x-kubernetes-validations:
  - rule: (has(self.ipam) && has(self.ipam.mode) && self.ipam.mode == 'Disabled') != has(self.subnets)
    message: give either subnets or the ipam.mode Disabled
  - rule: "!has(self.ipam) || !has(self.ipam.lifecycle) || has(self.subnets)"
    message: ipam.lifecycle needs subnets
{{- end }}
{{- end }}

{{/* A topology with its block. It takes the list of topologies. */}}
{{- define "ovenbird.network.spec" -}}
type: object
required: [topology]
x-kubernetes-validations:
  - {rule: self == oldSelf, message: "it is immutable; delete the network and create it anew"}
  {{- range . }}
  - rule: (self.topology == '{{ . }}') == has(self.{{ lower . }})
    message: the block {{ lower . }} goes with the topology {{ . }}
  {{- end }}
properties:
  topology: {type: string, enum: {{ toJson . }}}
  {{- range . }}
  {{ lower . }}:
    {{- include "ovenbird.network.block" (lower .) | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "ovenbird.network.conditions" -}}
status:
  type: object
  properties:
    conditions:
      {{- include "ovenbird.conditionList" . | nindent 6 }}
{{- end }}
