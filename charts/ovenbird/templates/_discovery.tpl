{{/*
What the cluster knows, for the values that are left empty. `lookup` finds nothing under `helm template`.
Answers are JSON, in which "from" names the source, for messages.
*/}}

{{/* The entries of a list or of text. The programs split at commas and drop spaces, so the chart does too. */}}
{{- define "ovenbird.entries" -}}
{{- regexSplit `\s*,\s*` (join "," . | trim) -1 | compact | toJson }}
{{- end }}

{{/* It takes (list $ KUBEADM), the second being kubeadm's ClusterConfiguration. */}}
{{- define "ovenbird.find.apiServer" -}}
{{- $url := trim ((first .).Values.apiServer | default "") }}
{{- $from := "apiServer" }}
{{- if not $url }}
  {{- $kubeconfig := lookup "v1" "ConfigMap" "kube-public" "cluster-info" | dig "data" "kubeconfig" "" | fromYaml }}
  {{- range $kubeconfig.clusters }}{{ $url = $url | default (.cluster).server }}{{ end }}
  {{- $from = "the ConfigMap kube-public/cluster-info" }}
{{- end }}
{{- if not $url }}
  {{- with (last .).controlPlaneEndpoint }}
    {{- $host := ternary (printf "[%s]" .) . (regexMatch "^[^[]*:.*:" .) }}
    {{- $url = printf "https://%s%s" $host (ternary "" ":6443" (regexMatch ":[0-9]+$" $host)) }}
  {{- end }}
  {{- $from = "the ConfigMap kube-system/kubeadm-config" }}
{{- end }}
{{- if not $url }}
  {{- $slice := lookup "discovery.k8s.io/v1" "EndpointSlice" "default" "kubernetes" }}
  {{- /* One of several servers would be a single point of failure that nobody chose. */}}
  {{- if and $slice.ports (eq (len ($slice.endpoints | default list)) 1) }}
    {{- $address := first (first $slice.endpoints).addresses }}
    {{- $host := ternary (printf "[%s]" $address) $address (contains ":" $address) }}
    {{- $url = printf "https://%s:%d" $host (int (first $slice.ports).port) }}
  {{- end }}
  {{- $from = "the EndpointSlice default/kubernetes" }}
{{- end }}
{{- dict "url" ($url | default "") "from" $from | toJson }}
{{- end }}

{{/* The --cluster-subnets that a workload runs with, as text. Of several, the last one counts. */}}
{{- define "ovenbird.runningSubnets" -}}
{{- $flag := "(?m)^--cluster-subnets[=\n](.*)$" }}
{{- range dig "spec" "template" "spec" "containers" list . }}
  {{- with regexFindAll $flag (join "\n" .args) -1 }}{{ regexReplaceAll $flag (last .) "${1}" }}{{ end }}
{{- end }}
{{- end }}

{{/* Adds the length of a node's part to a range: the usual one, unless that would leave room for only one node. */}}
{{- define "ovenbird.withNodeLength" -}}
{{- $length := splitList "/" . | last | atoi }}
{{- if contains ":" . }}
  {{- printf "%s/%d" . (ternary 64 (min (add $length 8) 125) (lt $length 64)) }}
{{- else }}
  {{- printf "%s/%d" . (ternary 24 (min (add $length 2) 29) (lt $length 24)) }}
{{- end }}
{{- end }}

{{/* It takes (list $ KUBEADM). What runs comes before what kubeadm says, since pods keep their addresses. */}}
{{- define "ovenbird.find.pods" -}}
{{- $namespace := (first .).Release.Namespace }}
{{- $text := join "," (first .).Values.clusterSubnets }}
{{- $from := "clusterSubnets" }}
{{- range list (list "Deployment" "ovenbird-cluster-manager") (list "DaemonSet" "ovenbird-node") }}
  {{- if not $text }}
    {{- $text = include "ovenbird.runningSubnets" (lookup "apps/v1" (first .) $namespace (last .)) }}
    {{- $from = printf "the %s %s/%s" (first .) $namespace (last .) }}
  {{- end }}
{{- end }}
{{- if not $text }}
  {{- range include "ovenbird.entries" ((last .).networking).podSubnet | fromJsonArray }}
    {{- $text = printf "%s,%s" $text (include "ovenbird.withNodeLength" .) }}
  {{- end }}
  {{- $from = "the ConfigMap kube-system/kubeadm-config" }}
{{- end }}
{{- if not $text }}
  {{- $text = "10.244.0.0/16/24" }}
  {{- $from = "the default" }}
{{- end }}
{{- dict "ranges" (include "ovenbird.entries" $text | fromJsonArray) "from" $from | toJson }}
{{- end }}

{{/*
The cluster's own Service ranges. It takes (list $ KUBEADM).
Where there is nothing to read and none is given, they are the one that the agent falls back on.
*/}}
{{- define "ovenbird.find.services" -}}
{{- $found := dict "ranges" list }}
{{- if (first .).Capabilities.APIVersions.Has "networking.k8s.io/v1/ServiceCIDR" }}
  {{- $ranges := list }}
  {{- range (lookup "networking.k8s.io/v1" "ServiceCIDR" "" "").items }}
    {{- $ranges = concat $ranges .spec.cidrs }}
  {{- end }}
  {{- $found = dict "ranges" (uniq $ranges) "from" "the cluster's ServiceCIDRs" }}
{{- else if ((last .).networking).serviceSubnet }}
  {{- $ranges := include "ovenbird.entries" (last .).networking.serviceSubnet | fromJsonArray }}
  {{- $found = dict "ranges" $ranges "from" "the ConfigMap kube-system/kubeadm-config" "needsFlag" true }}
{{- else if not (first .).Values.serviceCIDRs }}
  {{- $found = dict "ranges" (list "10.96.0.0/12") "from" "the default for an empty serviceCIDRs" }}
{{- end }}
{{- toJson $found }}
{{- end }}

{{/*
All of it. It takes $, and keeps the answer there, since each lookup is a request.
  apiServer      url and from
  pods           ranges and from
  families       those of the pod ranges: v4, v6 or both
  foundServices  ranges and from
  givenServices  serviceCIDRs
  serviceFlag    the ranges for --k8s-service-cidrs
*/}}
{{- define "ovenbird.network" -}}
{{- if not (hasKey . "ovenbirdNetwork") }}
  {{- $config := lookup "v1" "ConfigMap" "kube-system" "kubeadm-config" }}
  {{- $sources := list . (dig "data" "ClusterConfiguration" "" $config | fromYaml) }}
  {{- $pods := include "ovenbird.find.pods" $sources | fromJson }}
  {{- $found := include "ovenbird.find.services" $sources | fromJson }}
  {{- $given := include "ovenbird.entries" .Values.serviceCIDRs | fromJsonArray }}
  {{- $families := list }}
  {{- range $pods.ranges }}{{ $families = append $families (include "ovenbird.family" .) | uniq }}{{ end }}
  {{- $flag := $given }}
  {{- if and $found.needsFlag (not $given) }}
    {{- /* The programs refuse a range of a family that pods do not have. */}}
    {{- range $found.ranges }}
      {{- if has (include "ovenbird.family" .) $families }}{{ $flag = append $flag . }}{{ end }}
    {{- end }}
  {{- end }}
  {{- $network := dict "apiServer" (include "ovenbird.find.apiServer" $sources | fromJson) "pods" $pods
        "families" $families "foundServices" $found "givenServices" $given "serviceFlag" $flag }}
  {{- $_ := set . "ovenbirdNetwork" $network }}
{{- end }}
{{- toJson .ovenbirdNetwork }}
{{- end }}
