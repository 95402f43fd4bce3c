{{- if include "ovenbird.installsCRD" (list . "networks" "clusteruserdefinednetworks.k8s.ovn.org") }}
{{ include "ovenbird.network.crd" (dict
      "group" "k8s.ovn.org" "version" "v1" "kind" "ClusterUserDefinedNetwork" "plural" "clusteruserdefinednetworks"
      "short" "cudn" "scope" "Cluster") }}
      {{- $topology := "{name: Topology, type: string, jsonPath: .spec.network.topology}" }}
      {{- include "ovenbird.network.status" (list $topology (include "ovenbird.network.created" .)) | nindent 6 }}
      schema:
        openAPIV3Schema:
          description: A secondary network for the pods of several namespaces.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [namespaceSelector, network]
              properties:
                namespaceSelector:
                  {{- include "ovenbird.selectorSchema" . | nindent 18 }}
                network:
                  {{- include "ovenbird.network.spec" (list "Layer2" "Layer3" "Localnet") | nindent 18 }}
                    transport: {type: string, description: Ovenbird refuses any but Geneve in the status.}
                    noOverlay: {type: object, x-kubernetes-preserve-unknown-fields: true, description: Refused in the status.}
                    evpn: {type: object, x-kubernetes-preserve-unknown-fields: true, description: Refused in the status.}
                uplinks: {x-kubernetes-preserve-unknown-fields: true, description: Refused in the status.}
            {{- include "ovenbird.network.conditions" . | nindent 12 }}
{{- end }}
