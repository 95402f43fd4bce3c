{{/*
A CronJob's schedule. The rules are regular expressions, because the API server cannot bound the cost of working on the
parts of a split string. They allow the oddities that a CronJob does, such as +05 for 5 and empty items in a list.
*/}}

{{/* Matches LOW-HIGH where LOW, up to 59, is the greater. */}}
{{- define "ovenbird.regex.backwards" -}}
{{- $cases := list }}
{{- range $ten := until 6 }}
  {{- $tens := ternary "" (toString $ten) (eq $ten 0) }}
  {{- if $ten }}
    {{- $cases = append $cases (printf "%d[0-9]-0*[0-%d]?[0-9]" $ten (sub $ten 1)) }}
  {{- end }}
  {{- range $unit := untilStep 1 10 1 }}
    {{- $cases = append $cases (printf "%s%d-0*%s[0-%d]" $tens $unit $tens (sub $unit 1)) }}
  {{- end }}
{{- end -}}
(^|[\s,])0*({{ join "|" $cases }})\b
{{- end }}

{{/* It takes its description. */}}
{{- define "ovenbird.schema.schedule" -}}
{{- $months := splitList " " "jan feb mar apr may jun jul aug sep oct nov dec" }}
{{- $days := splitList " " "sun mon tue wed thu fri sat" }}
{{- $fiveFields := `self.matches(r'^\s*[^\s@]\S*(\s+\S+){4}\s*$')` }}
{{- $unchanged := include "ovenbird.cel.unchanged" . -}}
description: {{ quote . }}
type: string
maxLength: 256
x-kubernetes-validations:
  - rule: >-
      {{ $unchanged }} || !self.contains('TZ')
    optionalOldSelf: true
    message: a schedule cannot name a time zone; remove it, and give the time in the zone of kube-controller-manager
  - rule: >-
      {{ $unchanged }} || {{ $fiveFields }} ||
      self.matches('^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$') ||
      self.matches('^@every [-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$')
    optionalOldSelf: true
    message: >-
      a schedule must be five cron fields, as in "0 2 * * *", or @hourly, @daily, @midnight, @weekly, @monthly, @yearly
      or @annually, or @every and a duration, as in "@every 1h30m"
  {{- range $before, $field := list
        (list "minute" "0 to 59" "[1-5]?[0-9]" list)
        (list "hour" "0 to 23" "1?[0-9]|2[0-3]" list)
        (list "day of the month" "1 to 31" "[1-9]|[12][0-9]|3[01]" list)
        (list "month" "1 to 12 or JAN to DEC" "[1-9]|1[0-2]" $months)
        (list "day of the week" "0 to 6 or SUN to SAT" "[0-6]" $days) }}
  {{- $value := prepend (last $field) (printf "[+]?0*(%s)" (index $field 2)) | join "|" }}
  {{- $item := printf `([*?](-[^\s,/]*)?|(%s)(-(%s))?)(/[+]?0*[1-9][0-9]{0,17})?` $value $value }}
  - rule: >-
      {{ $unchanged }} || !{{ $fiveFields }} ||
      self.lowerAscii().matches(r'{{ printf `^\s*(\S+\s+){%d}((%s)?,)*(%s)?(\s+\S+){%d}\s*$` $before $item $item (sub 4 $before) }}')
    optionalOldSelf: true
    message: >-
      a schedule's {{ first $field }} must be *, or values or ranges from {{ index $field 1 }} joined by commas, each with
      an optional step from /1
  {{- end }}
  - rule: >-
      {{ $unchanged }} || !self.lowerAscii().replace('+', '')
      {{- range $number, $name := $months }}.replace('{{ $name }}', '{{ add1 $number }}'){{ end }}
      {{- range $number, $name := $days }}.replace('{{ $name }}', '{{ $number }}'){{ end }}
      .matches(r'{{ include "ovenbird.regex.backwards" . }}')
    optionalOldSelf: true
    message: a range in the schedule runs backwards; put its lower end first, or split it in two, as in 22-23,0-2
{{- end }}
