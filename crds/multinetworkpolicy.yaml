# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: multi-networkpolicies.k8s.cni.cncf.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: k8s.cni.cncf.io
  scope: Namespaced
  names:
    kind: MultiNetworkPolicy
    listKind: MultiNetworkPolicyList
    plural: multi-networkpolicies
    singular: multi-networkpolicy
    shortNames: [multi-policy]
  versions:
    - name: v1beta1
      served: true
      storage: true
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
                policyTypes: {type: array, items: {type: string, enum: [Ingress, Egress]}}
                egress:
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
                            endPort: {type: integer, format: int32, minimum: 1, maximum: 65535}
                      to:
                        type: array
                        items:
                          type: object
                          minProperties: 1
                          properties:
                            podSelector:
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
                            namespaceSelector:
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
                            ipBlock:
                              type: object
                              required: [cidr]
                              properties:
                                cidr: {type: string, maxLength: 43, format: cidr}
                                except: {type: array, items: {type: string, maxLength: 43, format: cidr}}
                ingress:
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
                            endPort: {type: integer, format: int32, minimum: 1, maximum: 65535}
                      from:
                        type: array
                        items:
                          type: object
                          minProperties: 1
                          properties:
                            podSelector:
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
                            namespaceSelector:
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
                            ipBlock:
                              type: object
                              required: [cidr]
                              properties:
                                cidr: {type: string, maxLength: 43, format: cidr}
                                except: {type: array, items: {type: string, maxLength: 43, format: cidr}}
