{{- if include "ovenbird.installsCRD" (list . "networks" "network-attachment-definitions.k8s.cni.cncf.io") }}
{{ include "ovenbird.network.crd" (dict
      "group" "k8s.cni.cncf.io" "version" "v1" "kind" "NetworkAttachmentDefinition" "short" "net-attach-def, nad"
      "plural" "network-attachment-definitions" "singular" "network-attachment-definition") }}
      schema:
        openAPIV3Schema:
          description: A network that pods of its namespace may name in the annotation k8s.v1.cni.cncf.io/networks.
          type: object
          properties:
            spec:
              type: object
              properties:
                config: {type: string, description: A CNI configuration in JSON.}
{{- end }}
