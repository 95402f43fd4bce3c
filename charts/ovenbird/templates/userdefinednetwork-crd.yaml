{{- if include "ovenbird.installsCRD" (list . "networks" "userdefinednetworks.k8s.ovn.org") }}
{{ include "ovenbird.network.crd" (dict
      "group" "k8s.ovn.org" "version" "v1" "kind" "UserDefinedNetwork" "plural" "userdefinednetworks" "short" "udn") }}
      {{- $topology := "{name: Topology, type: string, jsonPath: .spec.topology}" }}
      {{- include "ovenbird.network.status" (list $topology (include "ovenbird.network.created" .)) | nindent 6 }}
      schema:
        openAPIV3Schema:
          description: A secondary network for the pods of its namespace.
          type: object
          required: [spec]
          properties:
            spec:
              {{- include "ovenbird.network.spec" (list "Layer2" "Layer3") | nindent 14 }}
            {{- include "ovenbird.network.conditions" . | nindent 12 }}
{{- end }}
