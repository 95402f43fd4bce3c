{{- if include "ovenbird.installsCRD" (list . "egressqoses.k8s.ovn.org") }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: egressqoses.k8s.ovn.org
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: k8s.ovn.org
  scope: Namespaced
  names: {kind: EgressQoS, listKind: EgressQoSList, plural: egressqoses, singular: egressqos}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.status}
      schema:
        openAPIV3Schema:
          description: The DSCP values of the packets that a namespace's pods send.
          type: object
          {{- include "ovenbird.policy.onlyName" . | nindent 10 }}
          properties:
            spec:
              type: object
              required: [egress]
              properties:
                egress:
                  description: The first rule that matches decides.
                  type: array
                  items:
                    type: object
                    required: [dscp]
                    properties:
                      dscp: {type: integer, minimum: 0, maximum: 63}
                      dstCIDR: {type: string, format: cidr, description: "Without this, every destination."}
                      podSelector:
                        description: Without this, every pod of the namespace.
                        {{- include "ovenbird.policy.selector" . | nindent 24 }}
            status:
              type: object
              properties:
                status: {type: string}
                conditions:
                  {{- include "ovenbird.policy.conditions" . | nindent 18 }}
{{- end }}
