# Generated from the chart by `./dev lint --fix helm`. Do not edit.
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
          x-kubernetes-validations:
            - {rule: "self.metadata.name == 'default'", message: its name has to be default}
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
                        type: object
                        x-kubernetes-map-type: atomic
                        properties:
                          matchLabels: {type: object, maxProperties: 256, additionalProperties: {type: string}}
                          matchExpressions:
                            type: array
                            maxItems: 256
                            items:
                              type: object
                              required: [key, operator]
                              properties:
                                key: {type: string}
                                operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                values: {type: array, items: {type: string}}
            status:
              type: object
              properties:
                status: {type: string}
                conditions:
                  description: Ready, and Ready-In-Zone-NODE for nodes that report a failure.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
