{{/* Pieces of the CRDs' rules and patterns. Kubernetes 1.30 has no functions for addresses or for the formats of names. */}}

{{/*
A rule that a stored resource may break begins with one of these three, and has optionalOldSelf. The API server's own
ratcheting is not enough: before Kubernetes 1.33 it does not apply to updates of the status.
*/}}

{{- define "ovenbird.cel.unchanged" -}}
oldSelf.hasValue() && oldSelf.value() == self
{{- end }}

{{/* It takes the dotted paths that the rule reads. Lists are compared, because optionals have no bounded cost. */}}
{{- define "ovenbird.cel.unchangedAt" -}}
oldSelf.hasValue()
{{- range . }}
{{- $path := replace "." ".?" . }} && [oldSelf.?{{ $path }}] == [self.?{{ $path }}]
{{- end }}
{{- end }}

{{/*
For a block that release 0.1.0 stored unchecked, which may hold a value of the wrong type, such as `cpu: 0.5`. Reading
that value is an error, and only such a block is unequal to itself. The schema refuses a new value of the wrong type.
*/}}
{{- define "ovenbird.cel.mistyped" -}}
self != self
{{- end }}

{{/* Each of these takes an expression. */}}

{{/* Not quantity(string(...)), which costs twice as much. */}}
{{- define "ovenbird.cel.quantity" -}}
(type({{ . }}) == int ? quantity('0').add({{ . }}) : quantity({{ . }}))
{{- end }}

{{- define "ovenbird.cel.notNegative" -}}
(type({{ . }}) == int ? {{ . }} >= 0 : !{{ . }}.startsWith('-'))
{{- end }}

{{- define "ovenbird.cel.isLabelValue" -}}
{{ . }}.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$')
{{- end }}

{{- define "ovenbird.cel.isLabelKey" -}}
{{- $part := "[a-z0-9]([-a-z0-9]*[a-z0-9])?" -}}
{{ . }}.indexOf('/') <= 253 && {{ . }}.matches('^({{ $part }}([.]{{ $part }})*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
{{- end }}

{{- define "ovenbird.cel.isIP" -}}
{{- $group := "[0-9a-fA-F]{1,4}" }}
{{- $ipv4 := include "ovenbird.regex.ipv4" . -}}
({{ . }}.matches('^({{ $ipv4 }}|({{ $group }}:){6}({{ $group }}:{{ $group }}|{{ $ipv4 }}))$') ||
{{- "" }} {{ . }}.matches('^({{ $group }}(:{{ $group }})*)?::(({{ $group }}:)*({{ $group }}|{{ $ipv4 }}))?$') &&
{{- /* "::" has to stand for at least one group. */}} !{{ . }}.matches('([^:]+:+){7}[^:]|([^:]+:+){6}[0-9]+[.]'))
{{- end }}

{{/* Regular expressions, without anchors. */}}

{{- define "ovenbird.regex.unsignedQuantity" -}}
([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?
{{- end }}

{{- define "ovenbird.regex.ipv4" -}}
{{- $octet := "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])" -}}
({{ $octet }}[.]){3}{{ $octet }}
{{- end }}

{{/* For messages. */}}

{{- define "ovenbird.words.labelName" -}}
up to 63 letters, digits, '-', '_' and '.' that begin and end with a letter or a digit
{{- end }}

{{- define "ovenbird.words.labelKey" -}}
{{ include "ovenbird.words.labelName" . }}, after an optional DNS name and '/', as in example.org/rack
{{- end }}
