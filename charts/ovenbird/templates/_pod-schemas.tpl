{{/* The types that size and place the pods of the operators' kinds. Each is one field's schema, and takes its description. */}}

{{- define "ovenbird.schema.quantities" -}}
description: {{ quote . }}
type: object
{{- /* The most for which Kubernetes 1.30 takes a rule that compares two such maps. */}}
maxProperties: 15
additionalProperties:
  x-kubernetes-int-or-string: true
  anyOf: [{type: integer}, {type: string}]
  pattern: ^[+-]?{{ include "ovenbird.regex.unsignedQuantity" . }}$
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
x-kubernetes-validations:
  {{- range list "requests" "limits" }}
  - rule: >-
      {{ include "ovenbird.cel.unchangedAt" (list .) }} ||
      !has(self.{{ . }}) || self.{{ . }}.all(name, {{ include "ovenbird.cel.notNegative" (printf "self.%s[name]" .) }})
    optionalOldSelf: true
    fieldPath: .{{ . }}
    message: a quantity is negative; make it 0 or more
  {{- end }}
  - rule: >-
      {{ include "ovenbird.cel.unchanged" . }} ||
      !has(self.requests) || !has(self.limits) || self.limits.all(name, !(name in self.requests) ||
        !{{ include "ovenbird.cel.quantity" "self.requests[name]" }}.isGreaterThan(
          {{ include "ovenbird.cel.quantity" "self.limits[name]" }}))
    optionalOldSelf: true
    fieldPath: .requests
    message: a request is above the limit of the same resource; lower the request or raise the limit
{{- end }}

{{- define "ovenbird.schema.nodeSelector" -}}
description: {{ quote . }}
type: object
maxProperties: 256
additionalProperties:
  type: string
  maxLength: 63
  x-kubernetes-validations:
    - rule: >-
        {{ include "ovenbird.cel.unchanged" . }} || {{ include "ovenbird.cel.isLabelValue" "self" }}
      optionalOldSelf: true
      message: a label's value must be empty, or {{ include "ovenbird.words.labelName" . }}
x-kubernetes-validations:
  - rule: >-
      {{ include "ovenbird.cel.unchanged" . }} ||
      self.all(key, {{ include "ovenbird.cel.isLabelKey" "key" }})
    optionalOldSelf: true
    message: a label's key must be {{ include "ovenbird.words.labelKey" . }}
{{- end }}

{{- define "ovenbird.schema.tolerations" -}}
description: {{ quote . }}
type: array
maxItems: 256
x-kubernetes-list-type: atomic
items:
  type: object
  properties:
    key: {description: "The taint's key. When empty, any.", type: string, maxLength: 317}
    operator: {description: "Equal, which is the default, or Exists.", type: string, enum: ["", Equal, Exists]}
    value: {description: "The taint's value, for Equal.", type: string, maxLength: 63}
    effect:
      description: The taint's effect. When empty, any.
      type: string
      enum: ["", NoSchedule, PreferNoSchedule, NoExecute]
    tolerationSeconds: {description: How long a pod stays after a NoExecute taint appears., type: integer, format: int64}
{{- /* On the list, because an item of an atomic list has no oldSelf. */}}
x-kubernetes-validations:
  {{- range list
        (list (printf "!has(each.key) || each.key == '' || %s" (include "ovenbird.cel.isLabelKey" "each.key"))
              (printf "a toleration's key must be %s" (include "ovenbird.words.labelKey" .)))
        (list (printf "!has(each.value) || %s" (include "ovenbird.cel.isLabelValue" "each.value"))
              (printf "a toleration's value must be empty, or %s" (include "ovenbird.words.labelName" .)))
        (list "each.?key.orValue('') != '' || each.?operator.orValue('') == 'Exists'"
              "a toleration has no key; give it one, or the operator Exists to tolerate every taint")
        (list "each.?value.orValue('') == '' || each.?operator.orValue('') != 'Exists'"
              "a toleration has the operator Exists and a value; remove the value, or use Equal")
        (list "!has(each.tolerationSeconds) || each.?effect.orValue('') == 'NoExecute'"
              "tolerationSeconds needs the effect NoExecute; set that, or remove tolerationSeconds") }}
  - rule: >-
      {{ include "ovenbird.cel.unchanged" . }} || self.all(each, {{ first . }})
    optionalOldSelf: true
    message: {{ last . }}
  {{- end }}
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
  {{- include "ovenbird.schema.nodeSelector" "Labels that a node must have to run the pods." | nindent 2 }}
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
  description: A VerticalPodAutoscaler for each workload, which sets the requests of its pods. When unset, there is none.
  type: object
  required: [updateMode]
  properties:
    updateMode:
      description: >-
        Off only recommends, and Initial sets the requests of new pods. Recreate and Auto also evict running pods, and
        InPlaceOrRecreate first tries to resize them.
      type: string
      enum: ["Off", Initial, Recreate, InPlaceOrRecreate, Auto]
    minReplicas:
      {{- include "ovenbird.schema.positive" "How many pods must be alive for one to be evicted. When unset, the autoscaler's default." | nindent 6 }}
    minAllowed:
      {{- include "ovenbird.schema.quantities" "The lowest requests that it may set, of cpu and memory." | nindent 6 }}
    maxAllowed:
      {{- include "ovenbird.schema.quantities" "The highest requests that it may set, of cpu and memory." | nindent 6 }}
  x-kubernetes-validations:
    {{- range list "minAllowed" "maxAllowed" }}
    - rule: >-
        {{ include "ovenbird.cel.mistyped" . }} || {{ include "ovenbird.cel.unchangedAt" (list .) }} ||
        !has(self.{{ . }}) || self.{{ . }}.all(name, name in ['cpu', 'memory'] &&
          {{ include "ovenbird.cel.notNegative" (printf "self.%s[name]" .) }})
      optionalOldSelf: true
      fieldPath: .{{ . }}
      message: may hold only cpu and memory, each 0 or more
    {{- end }}
    {{- range list "cpu" "memory" }}
    - rule: >-
        {{ include "ovenbird.cel.mistyped" . }} ||
        {{ include "ovenbird.cel.unchangedAt" (list (printf "minAllowed.%s" .) (printf "maxAllowed.%s" .)) }} ||
        !self.?minAllowed.?{{ . }}.hasValue() || !self.?maxAllowed.?{{ . }}.hasValue() ||
        !{{ include "ovenbird.cel.quantity" (printf "self.minAllowed['%s']" .) }}.isGreaterThan(
          {{ include "ovenbird.cel.quantity" (printf "self.maxAllowed['%s']" .) }})
      optionalOldSelf: true
      message: minAllowed.{{ . }} is above maxAllowed.{{ . }}; lower the first or raise the second
    {{- end }}
{{- end }}

{{/* An entry of the root's x-kubernetes-validations. It takes (list PATH KIND COMPONENT):
     where an ovenbird.schema.deployment is, and its pods' labels. */}}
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
