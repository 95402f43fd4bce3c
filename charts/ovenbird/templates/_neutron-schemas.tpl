{{/* The types that Neutron and NeutronMetadataAgent share. Each is one field's schema, and takes its description. */}}

{{/* Text for an INI file, where a line break would begin another option. */}}
{{- define "ovenbird.schema.line" -}}
description: {{ quote . }}
type: string
pattern: ^[^\r\n]*$
{{- end }}

{{- define "ovenbird.schema.port" -}}
description: {{ quote . }}
type: integer
format: int32
minimum: 1
maximum: 65535
{{- end }}

{{- define "ovenbird.schema.release" -}}
description: {{ quote . }}
type: string
maxLength: 6
pattern: ^[0-9]{4}\.[12]$
x-kubernetes-validations:
  - {rule: self >= '2025.1', message: openStackRelease must be 2025.1 or later}
{{- end }}

{{- define "ovenbird.schema.localRef" -}}
description: {{ quote . }}
type: object
required: [name]
properties:
  name:
    {{- include "ovenbird.schema.objectName" "Its name in this namespace." | nindent 4 }}
{{- end }}

{{/* It takes (list DESCRIPTION DEFAULT_KEY). */}}
{{- define "ovenbird.schema.secretKeyRef" -}}
description: {{ quote (first .) }}
type: object
required: [name]
properties:
  name:
    {{- include "ovenbird.schema.objectName" "A Secret in this namespace." | nindent 4 }}
  key: {description: The key that holds the value., type: string, minLength: 1, default: {{ index . 1 }}}
{{- end }}

{{- define "ovenbird.schema.messaging" -}}
description: {{ quote . }}
type: object
properties:
  clusterRef:
    {{- include "ovenbird.schema.localRef" "A RabbitmqCluster, whose default user is used." | nindent 4 }}
  secretRef:
    {{- include "ovenbird.schema.secretKeyRef" (list "The whole transport URL of a broker that you run." "transport_url") | nindent 4 }}
  tls:
    description: Makes connections to the broker use TLS.
    type: object
    required: [caBundleSecretRef]
    properties:
      caBundleSecretRef:
        {{- include "ovenbird.schema.secretKeyRef" (list "The authorities that vouch for the broker." "ca.crt") | nindent 8 }}
  replicas:
    {{- include "ovenbird.schema.positive" "Accepted and unused." | nindent 4 }}
x-kubernetes-validations:
  - rule: has(self.clusterRef) != has(self.secretRef)
    message: messaging needs exactly one of clusterRef and secretRef
{{- end }}

{{- define "ovenbird.schema.logging" -}}
{{- $levels := "[DEBUG, INFO, WARNING, ERROR, CRITICAL]" -}}
description: {{ quote . }}
type: object
default: {}
properties:
  format: {description: "With json, each record is one JSON object.", type: string, enum: [text, json], default: text}
  level: {description: The root logger's level., type: string, enum: {{ $levels }}, default: INFO}
  debug: {description: The option debug of oslo.log., type: boolean, default: false}
  perLoggerLevels:
    description: Levels by the name of a Python logger.
    type: object
    maxProperties: 1024
    additionalProperties: {type: string, enum: {{ $levels }}}
    x-kubernetes-validations:
      - rule: self.all(name, name.matches('^[A-Za-z0-9_][A-Za-z0-9_.-]*$'))
        message: a logger's name may have only letters, digits, '_', '.' and '-', and may not start with the last two
{{- end }}

{{/* It takes the options that are refused, as a dict of lists by section. */}}
{{- define "ovenbird.schema.extraConfig" -}}
description: >-
  Options by section and name, which override those that the operator renders. A few that hold credentials or that the
  pods depend on are refused.
type: object
# The API server takes the rules only for bounded maps.
maxProperties: 256
additionalProperties:
  type: object
  maxProperties: 512
  additionalProperties: {type: string, pattern: '^[^\r\n]*$'}
  x-kubernetes-validations:
    - rule: self.all(name, name.matches('^[A-Za-z0-9_][A-Za-z0-9_.-]*$'))
      message: an option's name may have only letters, digits, '_', '.' and '-', and may not start with the last two
x-kubernetes-validations:
  - rule: self.all(name, name.matches('^[A-Za-z0-9_][A-Za-z0-9_.:-]*$'))
    message: a section's name may have only letters, digits, '_', '.', ':' and '-', and may not start with the last three
  {{- range $section, $options := . }}
  {{- range $options }}
  - rule: "!('{{ $section }}' in self && '{{ . }}' in self['{{ $section }}'])"
    message: "[{{ $section }}] {{ . }} belongs to the operator, and cannot be set in extraConfig"
  {{- end }}
  {{- end }}
{{- end }}
