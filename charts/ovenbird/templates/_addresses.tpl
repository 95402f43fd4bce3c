{{/* Helm knows nothing of IP addresses. Here one is a string of 0s and 1s, so that a network is a prefix of it. */}}

{{/* v4 or v6. It takes an address or a range. */}}
{{- define "ovenbird.family" -}}
{{- ternary "v6" "v4" (contains ":" .) }}
{{- end }}

{{/* These take an address, and give its bits, or nothing if inet_pton would refuse it. */}}
{{- define "ovenbird.bits" -}}
{{- include (printf "ovenbird.bits.%s" (include "ovenbird.family" .)) . }}
{{- end }}

{{- define "ovenbird.bits.v4" -}}
{{- $byte := "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])" }}
{{- if regexMatch (printf `^%s(\.%s){3}$` $byte $byte) . }}
  {{- range splitList "." . }}{{ printf "%08b" (atoi .) }}{{ end }}
{{- end }}
{{- end }}

{{- define "ovenbird.bits.v6" -}}
{{- /* The last two groups may be written as an IPv4 address. */}}
{{- $dotted := include "ovenbird.bits.v4" (splitList ":" . | last) }}
{{- $text := ternary . (regexReplaceAll "[^:]+$" . "0:0") (empty $dotted) }}
{{- $groups := "([[:xdigit:]]{1,4}(:[[:xdigit:]]{1,4})*)?" }}
{{- if regexMatch (printf "^%s(::%s)?$" $groups $groups) $text }}
  {{- $halves := list }}
  {{- range splitList "::" $text }}
    {{- $half := "" }}
    {{- range splitList ":" . | compact }}{{ $half = printf "%s%016b" $half (int (print "0x" .)) }}{{ end }}
    {{- $halves = append $halves $half }}
  {{- end }}
  {{- $missing := int (sub 128 (len (join "" $halves))) }}
  {{- if ternary (gt $missing 0) (eq $missing 0) (contains "::" $text) }}
    {{- join (repeat $missing "0") $halves | trunc (int (sub 128 (len $dotted))) }}{{ $dotted }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The address that has these bits. */}}
{{- define "ovenbird.address" -}}
{{- $parts := list }}
{{- if eq (len .) 32 }}
  {{- range regexFindAll ".{8}" . -1 }}{{ $parts = append $parts (int (print "0b" .)) }}{{ end }}
  {{- join "." $parts }}
{{- else }}
  {{- range regexFindAll ".{16}" . -1 }}{{ $parts = append $parts (printf "%x" (int (print "0b" .))) }}{{ end }}
  {{- regexReplaceAll "(:0)+$" (join ":" $parts) "::" }}
{{- end }}
{{- end }}

{{/*
It takes ADDRESS/LENGTH, and gives JSON that is empty if that is malformed:
  bits    those of the address
  prefix  those of the network
  key     the family and the prefix. Two ranges overlap if the key of one begins with that of the other.
*/}}
{{- define "ovenbird.range" -}}
{{- $range := dict }}
{{- if regexMatch "^[^/]+/0*[0-9]{1,3}$" . }}
  {{- $bits := include "ovenbird.bits" (splitList "/" . | first) }}
  {{- $length := splitList "/" . | last | atoi }}
  {{- if and $bits (le $length (len $bits)) }}
    {{- $prefix := trunc $length $bits }}
    {{- $range = dict "bits" $bits "prefix" $prefix "key" (print (include "ovenbird.family" .) ":" $prefix) }}
  {{- end }}
{{- end }}
{{- toJson $range }}
{{- end }}
