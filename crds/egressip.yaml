# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: egressips.k8s.ovn.org
  annotations:
    # Deleting it would delete every EgressIP.
    helm.sh/resource-policy: keep
spec:
  group: k8s.ovn.org
  scope: Cluster
  names: {kind: EgressIP, listKind: EgressIPList, plural: egressips, singular: egressip, shortNames: [eip]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: EgressIPs, type: string, jsonPath: ".spec.egressIPs[*]"}
        - {name: Assigned Node, type: string, jsonPath: ".status.items[*].node"}
        - {name: Assigned EgressIPs, type: string, jsonPath: ".status.items[*].egressIP"}
      schema:
        openAPIV3Schema:
          description: Gives pods fixed source addresses for the connections that they open to the outside.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [egressIPs, namespaceSelector]
              properties:
                egressIPs:
                  description: Free addresses on the networks of nodes labelled k8s.ovn.org/egress-assignable.
                  type: array
                  maxItems: 256
                  items: {type: string}
                namespaceSelector:
                  description: The pods' namespaces. An empty selector picks all.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels:
                      type: object
                      maxProperties: 256
                      additionalProperties: {type: string}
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
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values, and Exists and DoesNotExist take none
                podSelector:
                  description: Which pods of those namespaces. Without it, all of them.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels:
                      type: object
                      maxProperties: 256
                      additionalProperties: {type: string}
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
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values, and Exists and DoesNotExist take none
            status:
              type: object
              properties:
                items:
                  description: Which node holds which address.
                  type: array
                  items:
                    type: object
                    required: [node, egressIP]
                    properties:
                      node: {type: string}
                      egressIP: {type: string}
                recentFailovers:
                  description: >-
                    The nodes that lately lost an address because they did not answer probes. Where they were alive,
                    the next holder is given longer.
                  type: array
                  items:
                    type: object
                    properties:
                      node: {type: string}
                      bootID: {type: string}
                      time: {type: string}
