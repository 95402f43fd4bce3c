{{- if include "ovenbird.installsCRD" (list . "networks" "multi-networkpolicies.k8s.cni.cncf.io") }}
{{ include "ovenbird.network.crd" (dict
      "group" "k8s.cni.cncf.io" "version" "v1beta1" "kind" "MultiNetworkPolicy" "short" "multi-policy"
      "plural" "multi-networkpolicies" "singular" "multi-networkpolicy") }}
      schema:
        openAPIV3Schema:
          description: A NetworkPolicy for the networks in its annotation k8s.v1.cni.cncf.io/policy-for.
          type: object
          properties:
            spec:
              type: object
              required: [podSelector]
              properties:
                podSelector:
                  {{- include "ovenbird.policy.selector" . | nindent 18 }}
                policyTypes: {type: array, items: {type: string, enum: [Ingress, Egress]}}
                {{- range $direction, $peers := dict "ingress" "from" "egress" "to" }}
                {{ $direction }}:
                  type: array
                  items:
                    type: object
                    properties:
                      ports:
                        type: array
                        items:
                          type: object
                          properties:
                            protocol: {type: string, enum: [TCP, UDP, SCTP]}
                            port: {x-kubernetes-int-or-string: true, minimum: 1, maximum: 65535, minLength: 1}
                            endPort: {{ include "ovenbird.policy.port" $ }}
                      {{ $peers }}:
                        type: array
                        items:
                          type: object
                          minProperties: 1
                          properties:
                            podSelector:
                              {{- include "ovenbird.policy.selector" $ | nindent 30 }}
                            namespaceSelector:
                              {{- include "ovenbird.policy.selector" $ | nindent 30 }}
                            ipBlock:
                              type: object
                              required: [cidr]
                              properties:
                                cidr: {{ include "ovenbird.network.cidr" $ }}
                                except: {type: array, items: {{ include "ovenbird.network.cidr" $ }}}
                {{- end }}
{{- end }}
