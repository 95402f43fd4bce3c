# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: adminnetworkpolicies.policy.networking.k8s.io
  annotations:
    # A group under k8s.io needs this. It names the review of the API that this schema follows.
    api-approved.kubernetes.io: https://github.com/kubernetes-sigs/network-policy-api/pull/30
    # Deleting it would delete every policy.
    helm.sh/resource-policy: keep
spec:
  group: policy.networking.k8s.io
  scope: Cluster
  names:
    kind: AdminNetworkPolicy
    listKind: AdminNetworkPolicyList
    plural: adminnetworkpolicies
    singular: adminnetworkpolicy
    shortNames: [anp]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Priority, type: integer, jsonPath: .spec.priority}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Rules for pods of any namespace, ahead of NetworkPolicies.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [subject, priority]
              properties:
                priority:
                  description: The lowest is asked first. Equal ones go by name.
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 1000
                subject:
                  description: The pods that the rules are for.
                  type: object
                  minProperties: 1
                  maxProperties: 1
                  properties:
                    namespaces:
                      description: All pods of the namespaces that this selects.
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
                    pods:
                      description: The pods that both selectors pick.
                      type: object
                      required: [podSelector, namespaceSelector]
                      properties:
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
                ingress:
                  description: The first rule that matches decides.
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    required: [action, from]
                    properties:
                      name: {type: string, maxLength: 100}
                      action: {type: string, enum: ["Allow","Deny","Pass"]}
                      ports:
                        description: Without this, the rule is for all of IP.
                        type: array
                        minItems: 1
                        maxItems: 100
                        items:
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            namedPort: {type: string, description: A port's name in the destination pod.}
                            portNumber:
                              type: object
                              required: [port]
                              properties: {protocol: {type: string, enum: [TCP, UDP, SCTP], default: TCP}, port: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                            portRange:
                              type: object
                              required: [start, end]
                              properties: {protocol: {type: string, enum: [TCP, UDP, SCTP], default: TCP}, start: {type: integer, format: int32, minimum: 1, maximum: 65535}, end: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                      from:
                        type: array
                        minItems: 1
                        maxItems: 100
                        items:
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            namespaces:
                              description: All pods of the namespaces that this selects.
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
                            pods:
                              description: The pods that both selectors pick.
                              type: object
                              required: [podSelector, namespaceSelector]
                              properties:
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
                egress:
                  description: The first rule that matches decides.
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    required: [action, to]
                    x-kubernetes-validations:
                      - rule: >-
                          !has(self.ports) || !self.ports.exists(each, has(each.namedPort)) ||
                          self.to.all(peer, has(peer.namespaces) || has(peer.pods))
                        message: only pods have named ports, so they cannot go with nodes, networks or domainNames
                    properties:
                      name: {type: string, maxLength: 100}
                      action: {type: string, enum: ["Allow","Deny","Pass"]}
                      ports:
                        description: Without this, the rule is for all of IP.
                        type: array
                        minItems: 1
                        maxItems: 100
                        items:
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            namedPort: {type: string, description: A port's name in the destination pod.}
                            portNumber:
                              type: object
                              required: [port]
                              properties: {protocol: {type: string, enum: [TCP, UDP, SCTP], default: TCP}, port: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                            portRange:
                              type: object
                              required: [start, end]
                              properties: {protocol: {type: string, enum: [TCP, UDP, SCTP], default: TCP}, start: {type: integer, format: int32, minimum: 1, maximum: 65535}, end: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                      to:
                        type: array
                        minItems: 1
                        maxItems: 100
                        items:
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            namespaces:
                              description: All pods of the namespaces that this selects.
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
                            pods:
                              description: The pods that both selectors pick.
                              type: object
                              required: [podSelector, namespaceSelector]
                              properties:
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
                            nodes:
                              description: The addresses of the nodes that this selects.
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
                            networks:
                              description: CIDRs. They match pods and nodes too.
                              type: array
                              minItems: 1
                              maxItems: 25
                              x-kubernetes-list-type: set
                              items: {type: string, maxLength: 43, format: cidr}
                            domainNames:
                              description: DNS names. A leading "*." stands for one or more labels.
                              type: array
                              minItems: 1
                              maxItems: 25
                              x-kubernetes-list-type: set
                              items: {type: string, maxLength: 256, pattern: '^(\*\.)?[-\w]+(\.[-\w]+)+\.?$'}
            status:
              type: object
              properties:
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
