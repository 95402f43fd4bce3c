{{- define "ovenbird.neutronOperatorRules" -}}
# They are patched to add and remove finalizers.
- {apiGroups: [neutron.openstack.c5c3.io], resources: [neutrons, neutronmetadataagents], verbs: [get, list, watch, patch]}
- {apiGroups: [neutron.openstack.c5c3.io], resources: [neutrons/status, neutronmetadataagents/status], verbs: [update]}
# Some clusters ask for this before a child may block its owner's deletion.
- {apiGroups: [neutron.openstack.c5c3.io], resources: [neutrons/finalizers, neutronmetadataagents/finalizers], verbs: [update]}
- {apiGroups: [ovn.openstack.c5c3.io], resources: [ovncentrals, ovnchassis], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [k8s.mariadb.com], resources: [mariadbs], verbs: [list, watch]}
- {apiGroups: [rabbitmq.com], resources: [rabbitmqclusters], verbs: [list, watch]}
- {apiGroups: [memcached.c5c3.io], resources: [memcacheds], verbs: [list, watch]}
- {apiGroups: [external-secrets.io], resources: [clustersecretstores, secretstores], verbs: [list, watch]}
- {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, patch]}
- {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [get, list, watch, create, patch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, patch]}
- {apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [k8s.mariadb.com], resources: [databases, users, grants], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [ovenbird.io], resources: [podinterfaces], verbs: [get, list, watch, patch]}
- {apiGroups: [ovenbird.io], resources: [neutronnetworks], verbs: [list, watch]}
- {apiGroups: [ovenbird.io], resources: [neutronnetworks/status, inquiries/status], verbs: [patch]}
- {apiGroups: [ovenbird.io], resources: [inquiries], verbs: [list, watch, delete]}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
    - ovncentrals.ovn.openstack.c5c3.io
    - ovnchassis.ovn.openstack.c5c3.io
    - mariadbs.k8s.mariadb.com
    - databases.k8s.mariadb.com
    - users.k8s.mariadb.com
    - grants.k8s.mariadb.com
    - rabbitmqclusters.rabbitmq.com
    - memcacheds.memcached.c5c3.io
    - clustersecretstores.external-secrets.io
    - secretstores.external-secrets.io
    - httproutes.gateway.networking.k8s.io
    - verticalpodautoscalers.autoscaling.k8s.io
  verbs: [list, watch]
{{- end }}
{{- if (.Values.neutronOperator).enabled }}
{{- $args := list (printf "--operator-namespace=%s" .Release.Namespace) }}
{{- $args = append $args (printf "--pod-ports-from=%s" (dig "podPortsFrom" "openstack" .Values.neutronOperator)) }}
{{- $rules := include "ovenbird.neutronOperatorRules" . }}
{{ include "ovenbird.operator" (dict
      "root" . "component" "neutron-operator" "values" .Values.neutronOperator "port" 9413 "args" $args "rules" $rules
      "group" "neutron.openstack.c5c3.io" "kinds" (list "neutrons")
      "prioritised" (list ".deployment" ".workers.deployment" ".jobs")) }}
{{- end }}
