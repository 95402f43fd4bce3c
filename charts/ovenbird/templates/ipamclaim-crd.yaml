{{- if include "ovenbird.installsCRD" (list . "networks" "ipamclaims.k8s.cni.cncf.io") }}
{{ include "ovenbird.network.crd" (dict "group" "k8s.cni.cncf.io" "version" "v1alpha1" "kind" "IPAMClaim" "plural" "ipamclaims") }}
      {{- include "ovenbird.network.status" (list "{name: IPs, type: string, jsonPath: .status.ips}") | nindent 6 }}
      schema:
        openAPIV3Schema:
          description: Keeps addresses on a secondary network from one pod to the next.
          type: object
          properties:
            spec:
              type: object
              required: [network, interface]
              properties:
                network: {type: string, description: "The network's name, or that of its definition."}
                interface: {type: string, description: The interface's name in the pod.}
            status:
              type: object
              properties:
                ips: {type: array, items: {type: string}}
                ownerPod:
                  type: object
                  properties:
                    name: {type: string}
                conditions:
                  {{- include "ovenbird.conditionList" . | nindent 18 }}
{{- end }}
