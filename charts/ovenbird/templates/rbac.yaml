{{- /* Annotations are written through the status subresource, so neither role can change the spec of a Node or a Pod. */}}
{{- define "ovenbird.podNetworkRules" -}}
- {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
- {apiGroups: [""], resources: [events], verbs: [create]}
- {apiGroups: [k8s.ovn.org], resources: [egressips], verbs: [list, watch]}
- {apiGroups: [k8s.ovn.org], resources: [egressfirewalls, egressqoses], verbs: [list, watch]}
- {apiGroups: [policy.networking.k8s.io], resources: {{ include "ovenbird.clusterPolicies" . }}, verbs: [list, watch]}
{{- if eq . "node" }}
- {apiGroups: [""], resources: [namespaces, pods, services], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods/status], verbs: [patch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies, servicecidrs], verbs: [list, watch]}
- {apiGroups: [ovenbird.io], resources: [inquiries, flowqueries, clusterflowqueries], verbs: [list, watch, delete]}
- {apiGroups: [ovenbird.io], resources: [flowreports, clusterflowreports], verbs: [create, patch]}
- {apiGroups: [ovenbird.io], resources: [inquiries/status], verbs: [patch]}
- {apiGroups: [ovenbird.io], resources: [podinterfaces], verbs: [list, watch, create, delete]}
- {apiGroups: [k8s.cni.cncf.io], resources: [multi-networkpolicies, network-attachment-definitions], verbs: [list, watch]}
{{- else }}
- {apiGroups: [""], resources: [namespaces, pods], verbs: [list, watch]}
- {apiGroups: [ovenbird.io], resources: [podinterfaces], verbs: [list, watch, patch, delete]}
- {apiGroups: [k8s.cni.cncf.io], resources: [network-attachment-definitions], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [k8s.cni.cncf.io], resources: [ipamclaims], verbs: [list, watch]}
- {apiGroups: [k8s.cni.cncf.io], resources: [ipamclaims/status], verbs: [patch]}
# These are patched to add and remove finalizers.
- apiGroups: [k8s.ovn.org]
  resources: [userdefinednetworks, userdefinednetworks/status, clusteruserdefinednetworks, clusteruserdefinednetworks/status]
  verbs: [list, watch, patch]
- {apiGroups: [ovenbird.io], resources: [neutronnetworks, neutronnetworks/status], verbs: [list, watch, patch]}
- {apiGroups: [k8s.ovn.org], resources: [egressips/status, egressfirewalls/status, egressqoses/status], verbs: [patch]}
- apiGroups: [policy.networking.k8s.io]
  resources: [clusternetworkpolicies/status, adminnetworkpolicies/status, baselineadminnetworkpolicies/status]
  verbs: [patch]
{{ include "ovenbird.ignoredKinds" "[list, watch]" }}
{{- end }}
{{- end }}
{{- if include "ovenbird.podNetwork" . }}
{{- range list "node" "cluster-manager" }}
{{ include "ovenbird.account" (list $ . (include "ovenbird.podNetworkRules" .)) }}
{{- end }}
{{- $role := list . "cluster-manager" }}
{{- if include "ovenbird.scalesItself" . }}
{{- $role = append $role "{apiGroups: [apps], resources: [deployments/scale], resourceNames: [ovenbird-cluster-manager], verbs: [get, patch]}" }}
{{- end }}
{{ include "ovenbird.leaseRole" $role }}
{{- end }}
