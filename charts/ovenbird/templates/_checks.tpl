{{/*
Refuses values that cannot work, before any node has them. The rules for ranges are those of AddressPlan::validate in
src/network/config.cpp. NETWORK is what ovenbird.network gives.
*/}}

{{/* It takes (list NAME RANGE). */}}
{{- define "ovenbird.check.syntax" -}}
{{- if not (include "ovenbird.range" (last .) | fromJson) }}
  {{- fail (printf "%s: %q is not a range; write an IPv4 address and a length up to 32, as in 10.0.0.0/16, or an IPv6 address and a length up to 128, as in fd00::/48" (first .) (last .)) }}
{{- end }}
{{- end }}

{{/* For a range that is in use. It takes (list NAME RANGE). */}}
{{- define "ovenbird.check.range" -}}
{{- include "ovenbird.check.syntax" . }}
{{- $range := include "ovenbird.range" (last .) | fromJson }}
{{- $spare := int (sub (len $range.bits) (len $range.prefix)) }}
{{- $network := print $range.prefix (repeat $spare "0") }}
{{- if ne $network $range.bits }}
  {{- fail (printf "%s: %s has host bits set; did you mean %s/%d?" (first .) (last .) (include "ovenbird.address" $network) (len $range.prefix)) }}
{{- else if lt $spare 3 }}
  {{- fail (printf "%s: %s is too small; give a range of 8 addresses or more" (first .) (last .)) }}
{{- end }}
{{- end }}

{{/* It takes (list NAME ENTRY), and gives the entry's range, without the length of a node's part. */}}
{{- define "ovenbird.check.podRange" -}}
{{- $parts := splitList "/" (last .) }}
{{- $hasLength := eq (len $parts) 3 }}
{{- $text := ternary (initial $parts) $parts $hasLength | join "/" }}
{{- include "ovenbird.check.range" (list (first .) $text) }}
{{- $range := include "ovenbird.range" $text | fromJson }}
{{- $length := ternary (last $parts) (ternary "64" "24" (contains ":" $text)) $hasLength }}
{{- $shortest := len $range.prefix }}
{{- $longest := sub (len $range.bits) 3 }}
{{- if or (not (regexMatch "^[0-9]+$" $length)) (lt (atoi $length) $shortest) (gt (atoi $length) $longest) }}
  {{- fail (printf "%s: in %q the length of a node's part must be from %d to %d, as in %s/%d" (first .) (last .) $shortest $longest $text (min (add $shortest 8) $longest)) }}
{{- end }}
{{- $text }}
{{- end }}

{{/* It takes (list ONE OTHER), each a dict with the name, the text and the key of a range, and the value to change. */}}
{{- define "ovenbird.check.apart" -}}
{{- $one := first . }}
{{- $other := last . }}
{{- if or (hasPrefix $one.key $other.key) (hasPrefix $other.key $one.key) }}
  {{- fail (printf "%s: %s overlaps %s of %s; set %s to a range that nothing else uses" $one.name $one.text $other.text $other.name $one.value) }}
{{- end }}
{{- end }}

{{/* It takes (list VALUES NETWORK). */}}
{{- define "ovenbird.check.ranges" -}}
{{- $network := last . }}
{{- $all := list }}
{{- range $network.givenServices }}
  {{- include "ovenbird.check.range" (list "serviceCIDRs" .) }}
  {{- $family := include "ovenbird.family" . }}
  {{- if not (has $family $network.families) }}
    {{- fail (printf "serviceCIDRs: %s is IP%s, but no pod range is; add one to clusterSubnets, or leave this range out" . $family) }}
  {{- end }}
  {{- $all = append $all (dict "name" "serviceCIDRs" "value" "serviceCIDRs" "text" .) }}
{{- end }}
{{- $name := include "ovenbird.check.name" (list "clusterSubnets" $network.pods.from) }}
{{- if not $network.pods.ranges }}
  {{- fail (printf "%s: there is no range in it; give one such as 10.244.0.0/16/24" $name) }}
{{- end }}
{{- range $network.pods.ranges }}
  {{- $all = append $all (dict "name" $name "value" "clusterSubnets" "text" (include "ovenbird.check.podRange" (list $name .))) }}
{{- end }}
{{- $internal := (first .).internalSubnets }}
{{- range $role := list "join" "transit" "masquerade" }}
  {{- range $family := list "v4" "v6" }}
    {{- $name := printf "internalSubnets.%s.%s" $role $family }}
    {{- $text := dig $role $family "" $internal }}
    {{- include "ovenbird.check.syntax" (list $name $text) }}
    {{- if ne (include "ovenbird.family" $text) $family }}
      {{- fail (printf "%s: %s is of the other family; give an IP%s range" $name $text $family) }}
    {{- else if has $family $network.families }}
      {{- include "ovenbird.check.range" (list $name $text) }}
      {{- $all = append $all (dict "name" $name "value" $name "text" $text) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- /* The cluster's Service ranges may overlap each other, and those that are given. */}}
{{- $services := include "ovenbird.check.foundServices" $network | fromJsonArray }}
{{- range $index, $range := $all }}
  {{- $_ := set $range "key" (include "ovenbird.range" $range.text | fromJson).key }}
  {{- range concat (slice $all 0 $index) (ternary list $services (eq $range.value "serviceCIDRs")) }}
    {{- include "ovenbird.check.apart" (list $range .) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The cluster's Service ranges, as ovenbird.check.apart takes them. It takes NETWORK. */}}
{{- define "ovenbird.check.foundServices" -}}
{{- $name := printf "Services (from %s)" .foundServices.from }}
{{- $all := list }}
{{- range .foundServices.ranges }}
  {{- include "ovenbird.check.syntax" (list $name .) }}
  {{- $all = append $all (dict "name" $name "text" . "key" (include "ovenbird.range" . | fromJson).key) }}
{{- end }}
{{- toJson $all }}
{{- end }}

{{/* What a message calls a value that may have been found. It takes (list VALUE FROM). */}}
{{- define "ovenbird.check.name" -}}
{{- first . }}{{ if ne (first .) (last .) }} (from {{ last . }}){{ end }}
{{- end }}

{{/* It takes NETWORK. */}}
{{- define "ovenbird.check.apiServer" -}}
{{- $url := .apiServer.url }}
{{- $name := include "ovenbird.check.name" (list "apiServer" .apiServer.from) }}
{{- $advice := "set apiServer to the API server's own URL, such as https://192.0.2.1:6443" }}
{{- $shape := `^https?://(?:\[([^\]]*:[^\]]*)\]|([^\s/:?#\[\]]+))(?::([0-9]{1,5}))?(?:/\S*)?$` }}
{{- $host := regexReplaceAll $shape $url "${1}${2}" | lower }}
{{- $port := regexReplaceAll $shape $url "${3}" | default "443" | atoi }}
{{- $bits := include "ovenbird.bits" $host }}
{{- $isBadAddress := and (regexMatch ":|^[0-9.]+$" $host) (not $bits) }}
{{- if not $url }}
  {{- fail $advice }}
{{- else if contains "@" $url }}
  {{- /* It is not quoted, since it may hold a password. */}}
  {{- fail (printf "%s: the URL has a user name in it, and the pods use their own tokens; %s" $name $advice) }}
{{- else if or (not (regexMatch $shape $url)) $isBadAddress (lt $port 1) (gt $port 65535) }}
  {{- fail (printf "%s: %q is not an http or https URL; %s" $name $url $advice) }}
{{- else if regexMatch `^kubernetes(\.default(\.svc(\..*)?)?)?\.?$` $host }}
  {{- fail (printf "%s: %q is the API server's Service, which does not work until Ovenbird does; %s" $name $url $advice) }}
{{- else if $bits }}
  {{- $key := print (include "ovenbird.family" $host) ":" $bits }}
  {{- range $from, $ranges := dict "serviceCIDRs" .givenServices (toString .foundServices.from) .foundServices.ranges }}
    {{- range $ranges }}
      {{- if hasPrefix (include "ovenbird.range" . | fromJson).key $key }}
        {{- fail (printf "%s: %q is in the Service range %s (from %s), and no Service works until Ovenbird does; %s" $name $url . $from $advice) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* It takes gateway.nextHops. */}}
{{- define "ovenbird.check.nextHops" -}}
{{- $taken := dict }}
{{- range include "ovenbird.entries" . | fromJsonArray }}
  {{- $family := include "ovenbird.family" . }}
  {{- if not (include "ovenbird.bits" .) }}
    {{- fail (printf "gateway.nextHops: %q is not an IP address; give the router's address alone, such as 192.0.2.1" .) }}
  {{- else if hasKey $taken $family }}
    {{- fail (printf "gateway.nextHops: %s and %s are both IP%s; give one router for each family" (get $taken $family) . $family) }}
  {{- end }}
  {{- $_ := set $taken $family . }}
{{- end }}
{{- end }}

{{/* The pods share their host's ports, and a cluster manager runs beside an agent. It takes $. */}}
{{- define "ovenbird.check.ports" -}}
{{- $taken := dict "10250" "the kubelet's API" "10248" "the kubelet's health check" }}
{{- $probes := ne (float64 .Values.egressIP.timeoutSeconds) 0.0 }}
{{- range list
      (list "node.healthzPort" (include "ovenbird.healthzPort" .))
      (list "egressIP.probePort" (ternary .Values.egressIP.probePort "" $probes))
      (list "node.metricsPort" .Values.node.metricsPort)
      (list "clusterManager.metricsPort" .Values.clusterManager.metricsPort) }}
  {{- $port := toString (last .) }}
  {{- if hasKey $taken $port }}
    {{- fail (printf "%s: the hosts' TCP port %s is also that of %s; choose a port that is free" (first .) $port (get $taken $port)) }}
  {{- else if $port }}
    {{- $_ := set $taken $port (first .) }}
  {{- end }}
{{- end }}
{{- end }}
