# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusteruserdefinednetworks.k8s.ovn.org
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: k8s.ovn.org
  scope: Cluster
  names:
    kind: ClusterUserDefinedNetwork
    listKind: ClusterUserDefinedNetworkList
    plural: clusteruserdefinednetworks
    singular: clusteruserdefinednetwork
    shortNames: [cudn]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Topology, type: string, jsonPath: .spec.network.topology}
        - {name: Created, type: string, jsonPath: '.status.conditions[?(@.type=="NetworkCreated")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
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
                network:
                  type: object
                  required: [topology]
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: "it is immutable; delete the network and create it anew"}
                    - rule: (self.topology == 'Layer2') == has(self.layer2)
                      message: the block layer2 goes with the topology Layer2
                    - rule: (self.topology == 'Layer3') == has(self.layer3)
                      message: the block layer3 goes with the topology Layer3
                    - rule: (self.topology == 'Localnet') == has(self.localnet)
                      message: the block localnet goes with the topology Localnet
                  properties:
                    topology: {type: string, enum: ["Layer2","Layer3","Localnet"]}
                    layer2:
                      type: object
                      required: [role]
                      properties:
                        role:
                          description: Ovenbird refuses Primary in the status.
                          type: string
                          enum: [Secondary, Primary]
                        mtu:
                          description: Without this, that of the default network.
                          type: integer
                          format: int32
                          minimum: 576
                          maximum: 65536
                        subnets: {description: One for each family., type: array, minItems: 1, maxItems: 2, items: {type: string, maxLength: 43, format: cidr}}
                        ipam:
                          type: object
                          properties:
                            mode: {type: string, enum: [Enabled, Disabled], description: With Disabled a pod gets only a MAC address.}
                            lifecycle: {type: string, enum: [Persistent], description: Lets pods use IPAMClaims.}
                        joinSubnets: {description: Only for the role Primary., type: array, maxItems: 25, items: {type: string, maxLength: 43}}
                        reservedSubnets: {description: Only for the role Primary., type: array, maxItems: 25, items: {type: string, maxLength: 43}}
                        infrastructureSubnets: {description: Only for the role Primary., type: array, maxItems: 25, items: {type: string, maxLength: 43}}
                        defaultGatewayIPs: {description: Only for the role Primary., type: array, maxItems: 25, items: {type: string, maxLength: 43}}
                      x-kubernetes-validations:
                        - rule: (has(self.ipam) && has(self.ipam.mode) && self.ipam.mode == 'Disabled') != has(self.subnets)
                          message: give either subnets or the ipam.mode Disabled
                        - rule: "!has(self.ipam) || !has(self.ipam.lifecycle) || has(self.subnets)"
                          message: ipam.lifecycle needs subnets
                    layer3:
                      type: object
                      required: [role, subnets]
                      properties:
                        role:
                          description: Ovenbird refuses Primary in the status.
                          type: string
                          enum: [Secondary, Primary]
                        mtu:
                          description: Without this, that of the default network.
                          type: integer
                          format: int32
                          minimum: 576
                          maximum: 65536
                        subnets:
                          description: One for each family.
                          type: array
                          minItems: 1
                          maxItems: 400
                          items:
                            type: object
                            required: [cidr]
                            properties:
                              cidr: {type: string, maxLength: 43, format: cidr}
                              hostSubnet: {type: integer, format: int32, minimum: 1, maximum: 127, description: "The length of a node's part: by default 24, or 64 in IPv6."}
                        joinSubnets: {description: Only for the role Primary., type: array, maxItems: 25, items: {type: string, maxLength: 43}}
                    localnet:
                      type: object
                      required: [role, physicalNetworkName]
                      properties:
                        role:
                          description: Ovenbird refuses Primary in the status.
                          type: string
                          enum: [Secondary]
                        mtu:
                          description: Without this, that of the default network plus 100.
                          type: integer
                          format: int32
                          minimum: 576
                          maximum: 65536
                        subnets: {description: One for each family., type: array, minItems: 1, maxItems: 2, items: {type: string, maxLength: 43, format: cidr}}
                        ipam:
                          type: object
                          properties:
                            mode: {type: string, enum: [Enabled, Disabled], description: With Disabled a pod gets only a MAC address.}
                            lifecycle: {type: string, enum: [Persistent], description: Lets pods use IPAMClaims.}
                        physicalNetworkName:
                          description: A name in the chart's networks.physical, or in the nodes' ovn-bridge-mappings.
                          type: string
                          minLength: 1
                          maxLength: 253
                          pattern: '^[^,:]+$'
                        excludeSubnets: {description: No pod gets these., type: array, minItems: 1, maxItems: 25, items: {type: string, maxLength: 43, format: cidr}}
                        vlan:
                          type: object
                          required: [mode, access]
                          properties:
                            mode: {type: string, enum: [Access]}
                            access:
                              type: object
                              required: [id]
                              properties:
                                id: {type: integer, format: int32, minimum: 1, maximum: 4094}
                      x-kubernetes-validations:
                        - rule: (has(self.ipam) && has(self.ipam.mode) && self.ipam.mode == 'Disabled') != has(self.subnets)
                          message: give either subnets or the ipam.mode Disabled
                        - rule: "!has(self.ipam) || !has(self.ipam.lifecycle) || has(self.subnets)"
                          message: ipam.lifecycle needs subnets
                    transport: {type: string, description: Ovenbird refuses any but Geneve in the status.}
                    noOverlay: {type: object, x-kubernetes-preserve-unknown-fields: true, description: Refused in the status.}
                    evpn: {type: object, x-kubernetes-preserve-unknown-fields: true, description: Refused in the status.}
                uplinks: {x-kubernetes-preserve-unknown-fields: true, description: Refused in the status.}
            status:
              type: object
              properties:
                conditions:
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
