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

{{- define "ovenbird.schema.objectName" -}}
description: {{ quote . }}
type: string
maxLength: 253
pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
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

{{- define "ovenbird.schema.schedule" -}}
description: {{ quote . }}
type: string
maxLength: 256
x-kubernetes-validations:
  - rule: self.matches(r'^ *(@[a-z]+|@every \S+|[^\s@]+([ \t]+\S+){4}) *$')
    message: schedule must be one line, of five cron fields or a word such as @daily
{{- end }}

{{- define "ovenbird.schema.quantities" -}}
description: {{ quote . }}
type: object
additionalProperties:
  x-kubernetes-int-or-string: true
  anyOf: [{type: integer}, {type: string}]
  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
{{- end }}

{{- define "ovenbird.schema.resources" -}}
description: {{ quote . }}
type: object
properties:
  requests:
    {{- include "ovenbird.schema.quantities" "What the scheduler reserves, by resource." | nindent 4 }}
  limits:
    {{- include "ovenbird.schema.quantities" "The most that the container may use, by resource." | nindent 4 }}
  claims:
    description: Part of Kubernetes' type. The pods declare no resource claims, so leave it out.
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    items:
      type: object
      required: [name]
      properties:
        name: {description: One of the pod's resource claims., type: string}
        request: {description: One request of that claim., type: string}
{{- end }}

{{- define "ovenbird.schema.labels" -}}
description: {{ quote . }}
type: object
additionalProperties: {type: string}
{{- end }}

{{- define "ovenbird.schema.tolerations" -}}
description: {{ quote . }}
type: array
x-kubernetes-list-type: atomic
items:
  type: object
  properties:
    key: {description: "The taint's key. When empty, any.", type: string}
    operator: {description: "Equal, which is the default, or Exists.", type: string}
    value: {description: "The taint's value, for Equal.", type: string}
    effect: {description: "NoSchedule, PreferNoSchedule or NoExecute. When empty, any.", type: string}
    tolerationSeconds: {description: How long a pod stays after a NoExecute taint appears., type: integer, format: int64}
{{- end }}

{{- define "ovenbird.schema.priorityClassName" -}}
description: {{ quote . }}
type: string
{{- end }}

{{- define "ovenbird.schema.podCount" -}}
description: {{ quote . }}
x-kubernetes-int-or-string: true
anyOf: [{type: integer}, {type: string}]
minimum: 0
maximum: 2147483647
pattern: ^[0-9]+%$
{{- end }}

{{- define "ovenbird.schema.deployment" -}}
description: {{ quote . }}
type: object
default: {}
properties:
  replicas: {description: The number of pods., type: integer, format: int32, minimum: 1, maximum: 2147483647, default: 3}
  resources:
    {{- include "ovenbird.schema.resources" "Each pod's requests and limits." | nindent 4 }}
  terminationGracePeriodSeconds:
    description: How long a pod has to stop before it is killed. When unset, 30.
    type: integer
    format: int64
    minimum: 10
  preStopSleepSeconds:
    description: >-
      How long a pod keeps running after it is told to stop, which must be less than the grace period. When unset,
      5 for pods that serve clients, and no wait for others.
    type: integer
    format: int64
    minimum: 0
  strategy:
    description: How pods are replaced. When unset, one at a time, each after its successor is ready.
    type: object
    properties:
      type:
        description: RollingUpdate replaces pods gradually, and Recreate stops them all first.
        type: string
        enum: [RollingUpdate, Recreate]
      rollingUpdate:
        description: The pace of a rolling update.
        type: object
        properties:
          maxSurge:
            {{- include "ovenbird.schema.podCount" "How many extra pods may run, as a number or a percentage." | nindent 12 }}
          maxUnavailable:
            {{- include "ovenbird.schema.podCount" "How many pods may be missing, as a number or a percentage." | nindent 12 }}
    x-kubernetes-validations:
      - rule: "!(has(self.rollingUpdate) && has(self.type) && self.type == 'Recreate')"
        message: rollingUpdate cannot be set with the type Recreate
  topologySpreadConstraints:
    description: >-
      As in a pod. When unset, pods are spread over zones and nodes where that is possible. An empty list asks for
      no spreading.
    type: array
    maxItems: 64
    x-kubernetes-list-type: atomic
    items:
      type: object
      x-kubernetes-preserve-unknown-fields: true
      properties:
        labelSelector:
          description: The Deployment's own selector, which is also what it is when unset.
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            matchLabels:
              {{- include "ovenbird.schema.labels" "The labels app.kubernetes.io/name, /instance and /component of the pods." | nindent 14 }}
            matchExpressions:
              description: Must be empty.
              type: array
              maxItems: 0
              items: {type: object, x-kubernetes-preserve-unknown-fields: true}
  priorityClassName:
    {{- include "ovenbird.schema.priorityClassName" "The pods' PriorityClass, which must exist." | nindent 4 }}
  {{- include "ovenbird.fields.placement" . | nindent 2 }}
  {{- include "ovenbird.fields.verticalAutoscaling" . | nindent 2 }}
x-kubernetes-validations:
  - rule: self.?preStopSleepSeconds.orValue(5) < self.?terminationGracePeriodSeconds.orValue(30)
    message: preStopSleepSeconds must be less than terminationGracePeriodSeconds, which is 30 when unset
{{- end }}

{{/* Each of these is one or more entries of an object's properties, and takes nothing. */}}

{{- define "ovenbird.fields.placement" -}}
nodeSelector:
  {{- include "ovenbird.schema.labels" "Labels that a node must have to run the pods." | nindent 2 }}
tolerations:
  {{- include "ovenbird.schema.tolerations" "Taints that the pods put up with." | nindent 2 }}
affinity:
  description: As in a pod.
  type: object
  x-kubernetes-preserve-unknown-fields: true
{{- end }}

{{- define "ovenbird.fields.jobs" -}}
resources:
  {{- include "ovenbird.schema.resources" "The requests and limits of the Jobs' pods." | nindent 2 }}
priorityClassName:
  {{- include "ovenbird.schema.priorityClassName" "The PriorityClass of the Jobs' pods, which must exist." | nindent 2 }}
{{- end }}

{{- define "ovenbird.fields.verticalAutoscaling" -}}
verticalAutoscaling:
  description: Not supported. It is stored, and a condition says so.
  type: object
  x-kubernetes-preserve-unknown-fields: true
{{- end }}

{{/* A spec with these needs ovenbird.rules.spec too. */}}
{{- define "ovenbird.fields.spec" -}}
suspend:
  description: While true, the operator writes to none of the children, and the condition Suspended is True.
  type: boolean
targetClusterRef:
  description: Not supported. It is stored, and a condition says so. It cannot be added, changed or removed.
  type: object
  required: [name]
  properties:
    name: {description: The cluster that would run the children., type: string, minLength: 1}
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

{{/* For the root. It takes (list PATH KIND COMPONENT): where an ovenbird.schema.deployment is, and its pods' labels. */}}
{{- define "ovenbird.rules.spread" -}}
{{- $constraints := printf ".%s.topologySpreadConstraints" (first .) -}}
- rule: >-
    !has(self{{ $constraints }}) ||
    self{{ $constraints }}.all(each,
      !has(each.labelSelector) || has(each.labelSelector.matchLabels) &&
      each.labelSelector.matchLabels == {'app.kubernetes.io/name': '{{ index . 1 }}',
        'app.kubernetes.io/instance': self.metadata.name, 'app.kubernetes.io/component': '{{ index . 2 }}'})
  fieldPath: {{ $constraints }}
  message: >-
    leave labelSelector out, or make its matchLabels exactly app.kubernetes.io/name={{ index . 1 }},
    app.kubernetes.io/instance=<this resource's name> and app.kubernetes.io/component={{ index . 2 }}
{{- end }}
