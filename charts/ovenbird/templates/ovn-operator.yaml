{{- define "ovenbird.ovnOperatorRules" -}}
# They are patched to add and remove finalizers.
- {apiGroups: [ovn.openstack.c5c3.io], resources: [ovncentrals, ovnchassis], verbs: [get, list, watch, patch]}
- {apiGroups: [ovn.openstack.c5c3.io], resources: [ovncentrals/status, ovnchassis/status], verbs: [update]}
# Some clusters ask for this before a child may block its owner's deletion.
- {apiGroups: [ovn.openstack.c5c3.io], resources: [ovncentrals/finalizers, ovnchassis/finalizers], verbs: [update]}
- {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, create, patch]}
- {apiGroups: [apps], resources: [statefulsets, daemonsets], verbs: [get, list, watch, create, patch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, patch]}
- {apiGroups: [batch], resources: [cronjobs], verbs: [get, list, watch, create, patch]}
- {apiGroups: [""], resources: [configmaps, secrets, services], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [cert-manager.io], resources: [certificates], verbs: [get, list, watch, create, patch, delete]}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [certificates.cert-manager.io, verticalpodautoscalers.autoscaling.k8s.io]
  verbs: [list, watch]
{{- end }}
{{- if (.Values.ovnOperator).enabled }}
{{- $values := .Values.ovnOperator }}
{{- $image := include "ovenbird.imageReference" . }}
{{- $podNetwork := not (empty (include "ovenbird.podNetwork" .)) }}
{{- $args := list
      (printf "--datapath=%s" .Values.datapath)
      (printf "--shared-switch=%t" (ternary $values.sharedSwitch $podNetwork (kindIs "bool" $values.sharedSwitch)))
      (printf "--ovn-image=%s" ($values.ovnImage | default $image))
      (printf "--backup-image=%s" ($values.backupImage | default $image))
      (printf "--member-image=%s" $image)
      (printf "--image-pull-policy=%s" .Values.image.pullPolicy) }}
{{- $rules := include "ovenbird.ovnOperatorRules" . }}
{{ include "ovenbird.operator" (dict
      "root" . "component" "ovn-operator" "values" $values "port" 9412 "args" $args "rules" $rules
      "group" "ovn.openstack.c5c3.io" "kinds" (list "ovncentrals" "ovnchassis")
      "prioritised" (list "" ".northbound" ".southbound" ".northd.deployment" ".jobs")) }}
{{- end }}
