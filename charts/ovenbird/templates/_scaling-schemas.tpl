{{/* How many pods a Neutron's API has: its autoscaling and its disruption budget. */}}

{{/* It takes its description. */}}
{{- define "ovenbird.schema.scalingRules" -}}
description: {{ quote . }}
type: object
properties:
  stabilizationWindowSeconds:
    description: For how long earlier recommendations hold a change back.
    type: integer
    format: int32
    minimum: 0
    maximum: 3600
  selectPolicy:
    description: Whether the policy that allows the most or the least change applies. Disabled allows none.
    type: string
    enum: [Max, Min, Disabled]
  policies:
    description: Limits on the change within a period.
    type: array
    minItems: 1
    x-kubernetes-list-type: atomic
    items:
      type: object
      required: [type, value, periodSeconds]
      properties:
        type: {description: The unit of value., type: string, enum: [Pods, Percent]}
        value:
          {{- include "ovenbird.schema.positive" "The most change within the period." | nindent 10 }}
        periodSeconds: {description: The length of the period., type: integer, format: int32, minimum: 1, maximum: 1800}
  tolerance:
    description: By what fraction the use may miss the target without a change, such as "0.05".
    x-kubernetes-int-or-string: true
    anyOf: [{type: integer}, {type: string}]
    minimum: 0
    pattern: ^[+]?{{ include "ovenbird.regex.unsignedQuantity" . }}$
{{- end }}

{{/* It takes its description. */}}
{{- define "ovenbird.schema.budget" -}}
description: {{ quote . }}
x-kubernetes-int-or-string: true
anyOf: [{type: integer}, {type: string}]
maximum: 2147483647
x-kubernetes-validations:
  - rule: "type(self) == int ? self >= 0 : self.matches('^([0-9]{1,2}|100)%$')"
    message: must be a number from 0, without quotes, or a percentage from 0% to 100%
{{- end }}

{{/* Entries of the spec's properties. */}}
{{- define "ovenbird.fields.scaling" -}}
autoscaling:
  description: A HorizontalPodAutoscaler for the API's pods. When unset, there is none.
  type: object
  required: [maxReplicas]
  properties:
    minReplicas:
      {{- include "ovenbird.schema.positive" "The fewest pods. When unset, deployment.replicas." | nindent 6 }}
    maxReplicas:
      {{- include "ovenbird.schema.positive" "The most pods." | nindent 6 }}
    targetCPUUtilization:
      {{- include "ovenbird.schema.positive" "The use of CPU to aim for, as a percentage of the request." | nindent 6 }}
    targetMemoryUtilization:
      {{- include "ovenbird.schema.positive" "The use of memory to aim for, as a percentage of the request." | nindent 6 }}
    behavior:
      description: How fast the number of pods changes, as in a HorizontalPodAutoscaler.
      type: object
      properties:
        scaleUp:
          {{- include "ovenbird.schema.scalingRules" "The pace at which pods are added." | nindent 10 }}
        scaleDown:
          {{- include "ovenbird.schema.scalingRules" "The pace at which pods are removed." | nindent 10 }}
  x-kubernetes-validations:
    - rule: has(self.targetCPUUtilization) || has(self.targetMemoryUtilization)
      message: autoscaling needs targetCPUUtilization or targetMemoryUtilization
podDisruptionBudget:
  description: >-
    Replaces the default budget of the API's pods. It must let a pod be evicted when the API has its fewest pods.
  type: object
  properties:
    minAvailable:
      {{- include "ovenbird.schema.budget" "How many pods must stay, as a number or a percentage, which is rounded up." | nindent 6 }}
    maxUnavailable:
      {{- include "ovenbird.schema.budget" "How many pods may be missing, as a number or a percentage, which is rounded up." | nindent 6 }}
  x-kubernetes-validations:
    - rule: has(self.minAvailable) != has(self.maxUnavailable)
      message: podDisruptionBudget needs exactly one of minAvailable and maxUnavailable
    - rule: >-
        !has(self.maxUnavailable) ||
        (type(self.maxUnavailable) == int ? self.maxUnavailable != 0 : !(self.maxUnavailable in ['0%', '00%']))
      fieldPath: .maxUnavailable
      message: lets no pod be evicted, so a node could not be drained; make it more than 0
{{- end }}

{{/* Entries of the spec's x-kubernetes-validations. */}}
{{- define "ovenbird.rules.scaling" -}}
{{- $fewest := "self.?autoscaling.?minReplicas.orValue(self.deployment.replicas)" }}
{{- $kept := "self.podDisruptionBudget.minAvailable" -}}
- rule: "!(has(self.autoscaling) && has(self.deployment.verticalAutoscaling))"
  message: autoscaling and deployment.verticalAutoscaling cannot both be set
- rule: >-
    !has(self.autoscaling) ||
    self.autoscaling.?minReplicas.orValue(self.deployment.replicas) <= self.autoscaling.maxReplicas
  fieldPath: .autoscaling
  message: minReplicas, which is deployment.replicas when unset, may not be above maxReplicas
- rule: >-
    !self.?podDisruptionBudget.?minAvailable.hasValue() ||
    (type({{ $kept }}) == int ? {{ $kept }} < {{ $fewest }} :
      !{{ $kept }}.matches('^[0-9]{1,3}%$') ||
      int({{ $kept }}.replace('%', '')) * {{ $fewest }} <= 100 * ({{ $fewest }} - 1))
  fieldPath: .podDisruptionBudget.minAvailable
  message: >-
    lets no pod be evicted when the API has its fewest pods, so a node could not be drained; lower it, or raise
    autoscaling.minReplicas, which is deployment.replicas when unset
{{- /* A limit alone is also the request. With neither, the operator requests both, and limits memory to its request. */}}
{{- range $resource, $target := dict "cpu" "targetCPUUtilization" "memory" "targetMemoryUtilization" }}
{{- $hasRequest := printf "self.?deployment.?resources.?requests.?%s.hasValue()" $resource }}
{{- $hasLimit := printf "self.?deployment.?resources.?limits.?%s.hasValue()" $resource }}
{{- $request := include "ovenbird.cel.quantity" (printf "self.deployment.resources.requests['%s']" $resource) }}
{{- $limit := include "ovenbird.cel.quantity" (printf "self.deployment.resources.limits['%s']" $resource) }}
{{- $unchanged := include "ovenbird.cel.unchangedAt" (list (printf "autoscaling.%s" $target)
      (printf "deployment.resources.requests.%s" $resource) (printf "deployment.resources.limits.%s" $resource)) }}
- rule: >-
    {{ $unchanged }} || !self.?autoscaling.?{{ $target }}.hasValue() ||
    ({{ $hasRequest }} ? {{ $request }}.isGreaterThan(quantity('0')) :
      !{{ $hasLimit }} || {{ $limit }}.isGreaterThan(quantity('0')))
  optionalOldSelf: true
  fieldPath: .autoscaling.{{ $target }}
  message: is a percentage of the request, which is 0; set deployment.resources.requests.{{ $resource }} above 0
{{- /* The last digit allows for rounding, so that a target exactly at the limit passes. */}}
- rule: >-
    {{ $unchanged }} || self.?autoscaling.?{{ $target }}.orValue(0) <= 100 ||
    ({{ $hasLimit }} ?
      {{ $hasRequest }} && {{ $request }}.asApproximateFloat() * double(self.autoscaling.{{ $target }}) <=
        {{ $limit }}.asApproximateFloat() * 100.0000000001 :
      {{ if eq $resource "memory" }}{{ $hasRequest }}{{ else }}true{{ end }})
  optionalOldSelf: true
  fieldPath: .autoscaling.{{ $target }}
  message: >-
    can never be reached, because that percentage of the request is above the limit; lower it, or give
    deployment.resources a {{ $resource }} request and either a limit that is high enough or none
{{- end }}
{{- end }}
