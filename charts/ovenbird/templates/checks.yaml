{{- /* It makes no object. Uninstalling is not checked, so that a bad value cannot stand in its way. */}}
{{- if include "ovenbird.podNetwork" . }}
{{- $network := include "ovenbird.network" . | fromJson }}
{{- include "ovenbird.check.ranges" (list .Values $network) }}
{{- include "ovenbird.check.apiServer" $network }}
{{- include "ovenbird.check.nextHops" .Values.gateway.nextHops }}
{{- include "ovenbird.check.ports" . }}
{{- if and .Values.mtu (lt (int .Values.mtu) 1280) (has "v6" $network.families) }}
  {{- fail (printf "mtu: %v is below the 1280 that IPv6 needs; raise it, or give clusterSubnets no IPv6 range" .Values.mtu) }}
{{- end }}
{{- end }}
