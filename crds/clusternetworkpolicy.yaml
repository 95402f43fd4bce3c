# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusternetworkpolicies.policy.networking.k8s.io
  annotations:
    # A group under k8s.io needs this. It names the review of the API that this schema follows.
    api-approved.kubernetes.io: https://github.com/kubernetes-sigs/network-policy-api/pull/347
    # Deleting it would delete every policy.
    helm.sh/resource-policy: keep
spec:
  group: policy.networking.k8s.io
  scope: Cluster
  names:
    kind: ClusterNetworkPolicy
    listKind: ClusterNetworkPolicyList
    plural: clusternetworkpolicies
    singular: clusternetworkpolicy
    shortNames: [cnp]
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Tier, type: string, jsonPath: .spec.tier}
        - {name: Priority, type: integer, jsonPath: .spec.priority}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Rules for pods of any namespace, ahead of NetworkPolicies or behind them.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [subject, priority, tier]
              properties:
                tier:
                  description: Admin is asked before NetworkPolicies, and Baseline after them.
                  type: string
                  enum: [Admin, Baseline]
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
                      required: [podSelector]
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
                  maxItems: 25
                  items:
                    type: object
                    required: [action, from]
                    properties:
                      name: {type: string, maxLength: 100}
                      action: {type: string, enum: ["Accept","Deny","Pass"]}
                      protocols:
                        description: Without this, the rule is for all of IP.
                        type: array
                        minItems: 1
                        maxItems: 25
                        items:
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            destinationNamedPort: {type: string, description: A port's name in the destination pod.}
                            tcp:
                              type: object
                              required: [destinationPort]
                              properties:
                                destinationPort:
                                  type: object
                                  minProperties: 1
                                  maxProperties: 1
                                  properties:
                                    number: {type: integer, format: int32, minimum: 1, maximum: 65535}
                                    range:
                                      type: object
                                      required: [start, end]
                                      properties: {start: {type: integer, format: int32, minimum: 1, maximum: 65535}, end: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                                      x-kubernetes-validations: [{rule: self.start < self.end, message: start has to be less than end}]
                            udp:
                              type: object
                              required: [destinationPort]
                              properties:
                                destinationPort:
                                  type: object
                                  minProperties: 1
                                  maxProperties: 1
                                  properties:
                                    number: {type: integer, format: int32, minimum: 1, maximum: 65535}
                                    range:
                                      type: object
                                      required: [start, end]
                                      properties: {start: {type: integer, format: int32, minimum: 1, maximum: 65535}, end: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                                      x-kubernetes-validations: [{rule: self.start < self.end, message: start has to be less than end}]
                            sctp:
                              type: object
                              required: [destinationPort]
                              properties:
                                destinationPort:
                                  type: object
                                  minProperties: 1
                                  maxProperties: 1
                                  properties:
                                    number: {type: integer, format: int32, minimum: 1, maximum: 65535}
                                    range:
                                      type: object
                                      required: [start, end]
                                      properties: {start: {type: integer, format: int32, minimum: 1, maximum: 65535}, end: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                                      x-kubernetes-validations: [{rule: self.start < self.end, message: start has to be less than end}]
                      from:
                        type: array
                        minItems: 1
                        maxItems: 25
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
                              required: [podSelector]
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
                  maxItems: 25
                  items:
                    type: object
                    required: [action, to]
                    x-kubernetes-validations:
                      - rule: self.action == 'Accept' || !self.to.exists(peer, has(peer.domainNames))
                        message: only a rule that accepts may have domainNames
                      - rule: >-
                          !has(self.protocols) || !self.protocols.exists(each, has(each.destinationNamedPort)) ||
                          self.to.all(peer, has(peer.namespaces) || has(peer.pods))
                        message: only pods have named ports, so they cannot go with nodes, networks or domainNames
                    properties:
                      name: {type: string, maxLength: 100}
                      action: {type: string, enum: ["Accept","Deny","Pass"]}
                      protocols:
                        description: Without this, the rule is for all of IP.
                        type: array
                        minItems: 1
                        maxItems: 25
                        items:
                          type: object
                          minProperties: 1
                          maxProperties: 1
                          properties:
                            destinationNamedPort: {type: string, description: A port's name in the destination pod.}
                            tcp:
                              type: object
                              required: [destinationPort]
                              properties:
                                destinationPort:
                                  type: object
                                  minProperties: 1
                                  maxProperties: 1
                                  properties:
                                    number: {type: integer, format: int32, minimum: 1, maximum: 65535}
                                    range:
                                      type: object
                                      required: [start, end]
                                      properties: {start: {type: integer, format: int32, minimum: 1, maximum: 65535}, end: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                                      x-kubernetes-validations: [{rule: self.start < self.end, message: start has to be less than end}]
                            udp:
                              type: object
                              required: [destinationPort]
                              properties:
                                destinationPort:
                                  type: object
                                  minProperties: 1
                                  maxProperties: 1
                                  properties:
                                    number: {type: integer, format: int32, minimum: 1, maximum: 65535}
                                    range:
                                      type: object
                                      required: [start, end]
                                      properties: {start: {type: integer, format: int32, minimum: 1, maximum: 65535}, end: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                                      x-kubernetes-validations: [{rule: self.start < self.end, message: start has to be less than end}]
                            sctp:
                              type: object
                              required: [destinationPort]
                              properties:
                                destinationPort:
                                  type: object
                                  minProperties: 1
                                  maxProperties: 1
                                  properties:
                                    number: {type: integer, format: int32, minimum: 1, maximum: 65535}
                                    range:
                                      type: object
                                      required: [start, end]
                                      properties: {start: {type: integer, format: int32, minimum: 1, maximum: 65535}, end: {type: integer, format: int32, minimum: 1, maximum: 65535}}
                                      x-kubernetes-validations: [{rule: self.start < self.end, message: start has to be less than end}]
                      to:
                        type: array
                        minItems: 1
                        maxItems: 25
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
                              required: [podSelector]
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
