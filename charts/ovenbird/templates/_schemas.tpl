{{/* The types that the operators' kinds share. Each of these is one field's schema, and takes its description. */}}

{{- define "ovenbird.schema.image" -}}
description: {{ quote . }}
type: object
required: [repository]
properties:
  repository:
    description: The registry and path, without a tag.
    type: string
    pattern: ^[a-z0-9]+([._:/-][a-z0-9]+)*$
  tag:
    description: The tag to pull when there is no digest.
    type: string
    pattern: ^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}$
  digest:
    description: Pins the image, whatever the tag says.
    type: string
    pattern: ^sha256:[a-f0-9]{64}$
  pullPolicy:
    description: When unset, IfNotPresent with a digest and Always without one.
    type: string
    enum: [Always, IfNotPresent, Never]
x-kubernetes-validations:
  - rule: has(self.tag) || has(self.digest)
    message: an image needs a tag or a digest
{{- end }}

{{/* It takes nothing. */}}
{{- define "ovenbird.schema.keptImage" -}}
description: The image that a resource without spec.image stays on, because the operator's default may be an older OVN.
type: string
{{- end }}

{{- define "ovenbird.schema.objectName" -}}
description: {{ quote . }}
type: string
maxLength: 253
pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
{{- end }}

{{- define "ovenbird.schema.positive" -}}
description: {{ quote . }}
type: integer
format: int32
minimum: 1
maximum: 2147483647
{{- end }}

{{/* It takes (list DESCRIPTION MINIMUM MAXIMUM). */}}
{{- define "ovenbird.schema.between" -}}
description: {{ quote (first .) }}
type: integer
format: {{ gt (last .) 2147483647 | ternary "int64" "int32" }}
minimum: {{ index . 1 }}
maximum: {{ last . }}
{{- end }}

{{- define "ovenbird.schema.physicalNetwork" -}}
description: {{ quote . }}
type: string
maxLength: 63
pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
{{- end }}

{{- define "ovenbird.schema.secretRef" -}}
description: {{ quote . }}
type: object
required: [name]
properties:
  name:
    {{- include "ovenbird.schema.objectName" "A Secret in this namespace." | nindent 4 }}
  key:
    description: The key to read, where a single value is wanted.
    type: string
{{- end }}

{{- define "ovenbird.schema.labels" -}}
description: {{ quote . }}
type: object
additionalProperties: {type: string}
{{- end }}

{{/* Each of these is one or more entries of an object's properties, and takes nothing. */}}

{{/* A spec with these needs ovenbird.rules.spec too. */}}
{{- define "ovenbird.fields.spec" -}}
suspend:
  description: While true, the operator writes to none of the children, and the condition Suspended is True.
  type: boolean
targetClusterRef:
  description: Another cluster to run the children in. When unset, this one. It cannot be added, changed or removed.
  type: object
  required: [name]
  properties:
    name:
      {{- include "ovenbird.schema.objectName" "A cluster that is registered with the operator." | nindent 6 }}
{{- end }}

{{- define "ovenbird.fields.status" -}}
observedGeneration: {description: The generation that this status describes., type: integer, format: int64}
conditions:
  description: Ready, and the conditions that it sums up.
  type: array
  x-kubernetes-list-type: map
  x-kubernetes-list-map-keys: [type]
  items:
    type: object
    required: [type, status, reason, message, lastTransitionTime]
    properties:
      type: {description: What the condition is about., type: string, minLength: 1, maxLength: 316}
      status: {description: Whether it holds., type: string, enum: ["True", "False", Unknown]}
      reason: {description: "The cause, as one word for programs.", type: string, minLength: 1, maxLength: 1024}
      message: {description: "The cause, for people.", type: string, maxLength: 32768}
      lastTransitionTime: {description: When the status last changed., type: string, format: date-time}
      observedGeneration: {description: The generation that it was worked out from., type: integer, format: int64, minimum: 0}
{{- end }}

{{/* Each of these is an entry of x-kubernetes-validations. */}}

{{- define "ovenbird.rules.spec" -}}
- rule: >-
    has(self.targetClusterRef) == has(oldSelf.targetClusterRef) &&
    (!has(self.targetClusterRef) || self.targetClusterRef.name == oldSelf.targetClusterRef.name)
  message: targetClusterRef is immutable, and cannot be added or removed
{{- end }}

{{/* For a field that is always there, being required or defaulted. It takes the field's name. */}}
{{- define "ovenbird.rules.immutable" -}}
- {rule: self == oldSelf, message: {{ . }} is immutable}
{{- end }}

{{/* For the root. It takes the limit, and spares an object that exists, which could not be renamed. */}}
{{- define "ovenbird.rules.nameLength" -}}
- rule: oldSelf.hasValue() || size(self.metadata.name) <= {{ . }}
  optionalOldSelf: true
  message: metadata.name may have at most {{ . }} characters, since it goes into the names and labels of its children
{{- end }}

{{/* For the root, and likewise only on creation. */}}
{{- define "ovenbird.rules.serviceName" -}}
- rule: oldSelf.hasValue() || self.metadata.name.matches('^[a-z][-a-z0-9]*$')
  optionalOldSelf: true
  message: metadata.name begins the names of Services, so it must start with a letter and have no dots
{{- end }}
