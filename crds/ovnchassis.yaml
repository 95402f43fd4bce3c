# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovnchassis.ovn.openstack.c5c3.io
  annotations:
    # Deleting it would delete every OVNChassis, and stop their daemons.
    helm.sh/resource-policy: keep
spec:
  group: ovn.openstack.c5c3.io
  scope: Namespaced
  names: {kind: OVNChassis, listKind: OVNChassisList, plural: ovnchassis, singular: ovnchassis}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Desired, type: integer, jsonPath: .status.desiredNumberScheduled}
        - {name: Ready pods, type: integer, jsonPath: .status.numberReady}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Makes each of a set of nodes a chassis of an OVNCentral.
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || size(self.metadata.name) <= 42
              optionalOldSelf: true
              message: metadata.name may have at most 42 characters, since it goes into the names and labels of its children
          properties:
            spec:
              description: Which nodes join which central, and how.
              type: object
              required: [centralRef, nodeSelector]
              x-kubernetes-validations:
                - rule: >-
                    has(self.targetClusterRef) == has(oldSelf.targetClusterRef) &&
                    (!has(self.targetClusterRef) || self.targetClusterRef.name == oldSelf.targetClusterRef.name)
                  message: targetClusterRef is immutable, and cannot be added or removed
              properties:
                image:
                  description: "The image with OVN and Open vSwitch. When unset, the operator's default."
                  type: object
                  required: [repository]
                  properties:
                    repository:
                      description: The registry and path, without a tag.
                      type: string
                      pattern: ^[a-z0-9]+([._:/-][a-z0-9]+)*$
                    tag:
                      description: The tag to pull when there is no digest.
                      type: string
                      pattern: ^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}$
                    digest:
                      description: Pins the image, whatever the tag says.
                      type: string
                      pattern: ^sha256:[a-f0-9]{64}$
                    pullPolicy:
                      description: When unset, IfNotPresent with a digest and Always without one.
                      type: string
                      enum: [Always, IfNotPresent, Never]
                  x-kubernetes-validations:
                    - rule: has(self.tag) || has(self.digest)
                      message: an image needs a tag or a digest
                centralRef:
                  description: The OVNCentral to join. Immutable.
                  type: object
                  required: [name]
                  properties:
                    name: {description: An OVNCentral in this namespace., type: string, minLength: 1}
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: centralRef is immutable}
                nodeSelector:
                  description: "The labels, at least one, that make a node a chassis."
                  type: object
                  maxProperties: 256
                  additionalProperties:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: >-
                          oldSelf.hasValue() && oldSelf.value() == self || self.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$')
                        optionalOldSelf: true
                        message: a label's value must be empty, or up to 63 letters, digits, '-', '_' and '.' that begin and end with a letter or a digit
                  x-kubernetes-validations:
                    - rule: >-
                        oldSelf.hasValue() && oldSelf.value() == self ||
                        self.all(key, key.indexOf('/') <= 253 && key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      optionalOldSelf: true
                      message: a label's key must be up to 63 letters, digits, '-', '_' and '.' that begin and end with a letter or a digit, after an optional DNS name and '/', as in example.org/rack
                  minProperties: 1
                tolerations:
                  description: "Taints that the pods on those nodes put up with."
                  type: array
                  maxItems: 256
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    properties:
                      key: {description: "The taint's key. When empty, any.", type: string, maxLength: 317}
                      operator: {description: "Equal, which is the default, or Exists.", type: string, enum: ["", Equal, Exists]}
                      value: {description: "The taint's value, for Equal.", type: string, maxLength: 63}
                      effect:
                        description: The taint's effect. When empty, any.
                        type: string
                        enum: ["", NoSchedule, PreferNoSchedule, NoExecute]
                      tolerationSeconds: {description: How long a pod stays after a NoExecute taint appears., type: integer, format: int64}
                  x-kubernetes-validations:
                    - rule: >-
                        oldSelf.hasValue() && oldSelf.value() == self || self.all(each, !has(each.key) || each.key == '' || each.key.indexOf('/') <= 253 && each.key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      optionalOldSelf: true
                      message: a toleration's key must be up to 63 letters, digits, '-', '_' and '.' that begin and end with a letter or a digit, after an optional DNS name and '/', as in example.org/rack
                    - rule: >-
                        oldSelf.hasValue() && oldSelf.value() == self || self.all(each, !has(each.value) || each.value.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'))
                      optionalOldSelf: true
                      message: a toleration's value must be empty, or up to 63 letters, digits, '-', '_' and '.' that begin and end with a letter or a digit
                    - rule: >-
                        oldSelf.hasValue() && oldSelf.value() == self || self.all(each, each.?key.orValue('') != '' || each.?operator.orValue('') == 'Exists')
                      optionalOldSelf: true
                      message: a toleration has no key; give it one, or the operator Exists to tolerate every taint
                    - rule: >-
                        oldSelf.hasValue() && oldSelf.value() == self || self.all(each, each.?value.orValue('') == '' || each.?operator.orValue('') != 'Exists')
                      optionalOldSelf: true
                      message: a toleration has the operator Exists and a value; remove the value, or use Equal
                    - rule: >-
                        oldSelf.hasValue() && oldSelf.value() == self || self.all(each, !has(each.tolerationSeconds) || each.?effect.orValue('') == 'NoExecute')
                      optionalOldSelf: true
                      message: tolerationSeconds needs the effect NoExecute; set that, or remove tolerationSeconds
                priorityClassName:
                  description: "The PriorityClass of both DaemonSets' pods, which must exist. When unset, system-node-critical. When empty, none."
                  type: string
                gateway:
                  description: Which chassis may host routers' gateway ports. When unset, none.
                  type: object
                  required: [nodeSelector]
                  properties:
                    nodeSelector:
                      description: "The labels, at least one, that a gateway has besides those of spec.nodeSelector."
                      type: object
                      maxProperties: 256
                      additionalProperties:
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: >-
                              oldSelf.hasValue() && oldSelf.value() == self || self.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$')
                            optionalOldSelf: true
                            message: a label's value must be empty, or up to 63 letters, digits, '-', '_' and '.' that begin and end with a letter or a digit
                      x-kubernetes-validations:
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self ||
                            self.all(key, key.indexOf('/') <= 253 && key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          optionalOldSelf: true
                          message: a label's key must be up to 63 letters, digits, '-', '_' and '.' that begin and end with a letter or a digit, after an optional DNS name and '/', as in example.org/rack
                      minProperties: 1
                bridgeMappings:
                  description: Which bridge leads to which physical network. Missing bridges are created.
                  type: array
                  # The API server takes the rule below only for a bounded list.
                  maxItems: 128
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [physicalNetwork]
                  x-kubernetes-validations:
                    - rule: self.all(one, self.exists_one(other, other.bridge == one.bridge))
                      message: a bridge may be mapped to only one physical network
                  items:
                    type: object
                    required: [physicalNetwork, bridge]
                    properties:
                      physicalNetwork:
                        description: "The name by which provider networks refer to it."
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      bridge:
                        description: An Open vSwitch bridge other than br-int, br-guest and br-tunnel.
                        type: string
                        maxLength: 15
                        pattern: ^[a-zA-Z0-9_.-]{1,15}$
                        x-kubernetes-validations:
                          - rule: "!(self in ['br-int', 'br-guest', 'br-tunnel'])"
                            message: the bridges br-int, br-guest and br-tunnel are reserved, so choose another name
                encapType:
                  description: The protocol of the tunnels between chassis.
                  type: string
                  enum: [geneve, vxlan]
                  default: geneve
                updateStrategy:
                  description: How the DaemonSets' pods are replaced. When unset, on one node at a time.
                  type: object
                  properties:
                    type:
                      description: With OnDelete, a pod is replaced only when you delete it.
                      type: string
                      enum: [RollingUpdate, OnDelete]
                      default: RollingUpdate
                    maxUnavailable:
                      description: On how many nodes at once, as a number or a percentage. When unset, 1.
                      x-kubernetes-int-or-string: true
                      anyOf: [{type: integer}, {type: string}]
                      minimum: 1
                      maximum: 2147483647
                      pattern: ^([1-9][0-9]?|100)%$
                  x-kubernetes-validations:
                    - rule: self.type != 'OnDelete' || !has(self.maxUnavailable)
                      message: maxUnavailable cannot be set with the type OnDelete
                remoteProbeIntervalMs:
                  description: How long the Southbound database may be silent before it is probed. With 0, it never is.
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                  default: 60000
                ovs:
                  description: Open vSwitch on each node.
                  type: object
                  properties:
                    resources:
                      description: "The requests and limits of ovs-vswitchd. When unset, it requests 100m and 128Mi."
                      type: object
                      properties:
                        requests:
                          description: "What the scheduler reserves, by resource."
                          type: object
                          maxProperties: 15
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            anyOf: [{type: integer}, {type: string}]
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        limits:
                          description: "The most that the container may use, by resource."
                          type: object
                          maxProperties: 15
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            anyOf: [{type: integer}, {type: string}]
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        claims:
                          description: Part of Kubernetes' type. The pods declare no resource claims, so leave it out.
                          type: array
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items:
                            type: object
                            required: [name]
                            properties:
                              name: {description: One of the pod's resource claims., type: string}
                              request: {description: One request of that claim., type: string}
                      x-kubernetes-validations:
                        - rule: >-
                            oldSelf.hasValue() && [oldSelf.?requests] == [self.?requests] ||
                            !has(self.requests) || self.requests.all(name, (type(self.requests[name]) == int ? self.requests[name] >= 0 : !self.requests[name].startsWith('-')))
                          optionalOldSelf: true
                          fieldPath: .requests
                          message: a quantity is negative; make it 0 or more
                        - rule: >-
                            oldSelf.hasValue() && [oldSelf.?limits] == [self.?limits] ||
                            !has(self.limits) || self.limits.all(name, (type(self.limits[name]) == int ? self.limits[name] >= 0 : !self.limits[name].startsWith('-')))
                          optionalOldSelf: true
                          fieldPath: .limits
                          message: a quantity is negative; make it 0 or more
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self ||
                            !has(self.requests) || !has(self.limits) || self.limits.all(name, !(name in self.requests) ||
                              !(type(self.requests[name]) == int ? quantity('0').add(self.requests[name]) : quantity(self.requests[name])).isGreaterThan(
                                (type(self.limits[name]) == int ? quantity('0').add(self.limits[name]) : quantity(self.limits[name]))))
                          optionalOldSelf: true
                          fieldPath: .requests
                          message: a request is above the limit of the same resource; lower the request or raise the limit
                    revalidatorThreads:
                      description: How many threads keep the datapath's flows up to date. When unset, 2.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                controller:
                  description: ovn-controller on each node.
                  type: object
                  properties:
                    resources:
                      description: "Its requests and limits. When unset, it requests 100m and 128Mi."
                      type: object
                      properties:
                        requests:
                          description: "What the scheduler reserves, by resource."
                          type: object
                          maxProperties: 15
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            anyOf: [{type: integer}, {type: string}]
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        limits:
                          description: "The most that the container may use, by resource."
                          type: object
                          maxProperties: 15
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            anyOf: [{type: integer}, {type: string}]
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        claims:
                          description: Part of Kubernetes' type. The pods declare no resource claims, so leave it out.
                          type: array
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items:
                            type: object
                            required: [name]
                            properties:
                              name: {description: One of the pod's resource claims., type: string}
                              request: {description: One request of that claim., type: string}
                      x-kubernetes-validations:
                        - rule: >-
                            oldSelf.hasValue() && [oldSelf.?requests] == [self.?requests] ||
                            !has(self.requests) || self.requests.all(name, (type(self.requests[name]) == int ? self.requests[name] >= 0 : !self.requests[name].startsWith('-')))
                          optionalOldSelf: true
                          fieldPath: .requests
                          message: a quantity is negative; make it 0 or more
                        - rule: >-
                            oldSelf.hasValue() && [oldSelf.?limits] == [self.?limits] ||
                            !has(self.limits) || self.limits.all(name, (type(self.limits[name]) == int ? self.limits[name] >= 0 : !self.limits[name].startsWith('-')))
                          optionalOldSelf: true
                          fieldPath: .limits
                          message: a quantity is negative; make it 0 or more
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self ||
                            !has(self.requests) || !has(self.limits) || self.limits.all(name, !(name in self.requests) ||
                              !(type(self.requests[name]) == int ? quantity('0').add(self.requests[name]) : quantity(self.requests[name])).isGreaterThan(
                                (type(self.limits[name]) == int ? quantity('0').add(self.limits[name]) : quantity(self.limits[name]))))
                          optionalOldSelf: true
                          fieldPath: .requests
                          message: a request is above the limit of the same resource; lower the request or raise the limit
                jobs:
                  description: The Jobs that reconfigure a node, evacuate a gateway and delete a chassis.
                  type: object
                  properties:
                    resources:
                      description: "The requests and limits of the Jobs' pods."
                      type: object
                      properties:
                        requests:
                          description: "What the scheduler reserves, by resource."
                          type: object
                          maxProperties: 15
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            anyOf: [{type: integer}, {type: string}]
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        limits:
                          description: "The most that the container may use, by resource."
                          type: object
                          maxProperties: 15
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            anyOf: [{type: integer}, {type: string}]
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        claims:
                          description: Part of Kubernetes' type. The pods declare no resource claims, so leave it out.
                          type: array
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items:
                            type: object
                            required: [name]
                            properties:
                              name: {description: One of the pod's resource claims., type: string}
                              request: {description: One request of that claim., type: string}
                      x-kubernetes-validations:
                        - rule: >-
                            oldSelf.hasValue() && [oldSelf.?requests] == [self.?requests] ||
                            !has(self.requests) || self.requests.all(name, (type(self.requests[name]) == int ? self.requests[name] >= 0 : !self.requests[name].startsWith('-')))
                          optionalOldSelf: true
                          fieldPath: .requests
                          message: a quantity is negative; make it 0 or more
                        - rule: >-
                            oldSelf.hasValue() && [oldSelf.?limits] == [self.?limits] ||
                            !has(self.limits) || self.limits.all(name, (type(self.limits[name]) == int ? self.limits[name] >= 0 : !self.limits[name].startsWith('-')))
                          optionalOldSelf: true
                          fieldPath: .limits
                          message: a quantity is negative; make it 0 or more
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self ||
                            !has(self.requests) || !has(self.limits) || self.limits.all(name, !(name in self.requests) ||
                              !(type(self.requests[name]) == int ? quantity('0').add(self.requests[name]) : quantity(self.requests[name])).isGreaterThan(
                                (type(self.limits[name]) == int ? quantity('0').add(self.limits[name]) : quantity(self.limits[name]))))
                          optionalOldSelf: true
                          fieldPath: .requests
                          message: a request is above the limit of the same resource; lower the request or raise the limit
                    priorityClassName:
                      description: "The PriorityClass of the Jobs' pods, which must exist."
                      type: string
                fabric:
                  description: A BGP underlay. Not supported. While it is set, the operator writes nothing for this OVNChassis, and a condition says so.
                  type: object
                  required: [uplinks]
                  properties:
                    uplinks:
                      description: The links to the fabric's routers.
                      type: array
                      minItems: 1
                      maxItems: 4
                      x-kubernetes-list-type: atomic
                      items:
                        type: object
                        required: [interface, bridge]
                        properties:
                          interface:
                            description: "The node's network interface."
                            type: string
                            maxLength: 15
                            pattern: ^[a-zA-Z0-9_.-]{1,15}$
                          bridge:
                            description: "The Open vSwitch bridge for it, other than br-int."
                            type: string
                            maxLength: 15
                            pattern: ^[a-zA-Z0-9_.-]{1,15}$
                    vrf:
                      description: The VRF that holds the uplinks and the loopback addresses.
                      type: object
                      properties:
                        name:
                          description: "Its device. When unset, fabric."
                          type: string
                          maxLength: 15
                          pattern: ^[a-zA-Z0-9_.-]{1,15}$
                        table:
                          description: "Its routing table. When unset, 100."
                          type: integer
                          format: int64
                          minimum: 1
                          maximum: 4294967295
                    mtu:
                      description: "The uplinks' MTU. When unset, 9000."
                      type: integer
                      format: int32
                      minimum: 1280
                      maximum: 9216
                    nodes:
                      description: Each node's identity in BGP.
                      type: array
                      maxItems: 1000
                      x-kubernetes-list-type: atomic
                      items:
                        type: object
                        required: [name, asn]
                        properties:
                          name:
                            description: "The Node's name."
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          asn:
                            description: "Its private autonomous system number."
                            type: integer
                            format: int64
                            minimum: 4200000000
                            maximum: 4294967294
                          loopbackIPv4:
                            description: Its IPv4 address in the VRF.
                            type: string
                            format: ipv4
                            maxLength: 15
                            pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])$
                          loopbackIPv6: {description: Its IPv6 address in the VRF., type: string, format: ipv6, maxLength: 45}
                    announceableRanges:
                      description: The networks whose addresses may be advertised.
                      type: array
                      maxItems: 64
                      x-kubernetes-list-type: set
                      default: []
                      items: {type: string, format: cidr, maxLength: 43, pattern: "^([0-9.]+|[0-9a-fA-F:]+)/[0-9]+$"}
                    advertiseVRFIDs:
                      description: The VRFs whose routes are advertised to the fabric.
                      type: array
                      maxItems: 8
                      x-kubernetes-list-type: atomic
                      items:
                        description: "A VRF's routing table."
                        type: integer
                        format: int64
                        minimum: 1
                        maximum: 4294967295
                    learnVRFIDs:
                      description: The VRFs whose routes are learned from the fabric.
                      type: array
                      maxItems: 8
                      x-kubernetes-list-type: atomic
                      items:
                        description: "A VRF's routing table."
                        type: integer
                        format: int64
                        minimum: 1
                        maximum: 4294967295
                    bfd:
                      description: How a dead link is detected.
                      type: object
                      properties:
                        receiveIntervalMs:
                          description: "How often packets are expected. When unset, 300."
                          type: integer
                          format: int32
                          minimum: 10
                          maximum: 60000
                        transmitIntervalMs:
                          description: "How often packets are sent. When unset, 300."
                          type: integer
                          format: int32
                          minimum: 10
                          maximum: 60000
                        detectMultiplier:
                          description: "After how many lost packets a link is dead. When unset, 3."
                          type: integer
                          format: int32
                          minimum: 2
                          maximum: 255
                  x-kubernetes-validations:
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?uplinks] == [self.?uplinks] && [oldSelf.?vrf.?name] == [self.?vrf.?name] ||
                        self.uplinks.all(one, one.interface != self.?vrf.?name.orValue('fabric') && one.bridge != self.?vrf.?name.orValue('fabric') &&
                          self.uplinks.exists_one(other, other.interface == one.interface) &&
                          self.uplinks.exists_one(other, other.bridge == one.bridge) &&
                          self.uplinks.all(other, other.bridge != one.interface))
                      optionalOldSelf: true
                      fieldPath: .uplinks
                      message: two devices have one name; give each interface, each bridge and the VRF, which is fabric when unset, its own
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?uplinks] == [self.?uplinks] || self.uplinks.all(each, each.bridge != 'br-int')
                      optionalOldSelf: true
                      fieldPath: .uplinks
                      message: the bridge br-int is reserved, so choose another name
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?vrf.?name] == [self.?vrf.?name] || !self.?vrf.?name.orValue('').startsWith('ovnvrf')
                      optionalOldSelf: true
                      fieldPath: .vrf.name
                      message: names that begin with ovnvrf are reserved for ovn-controller, so choose another
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?vrf.?table] == [self.?vrf.?table] || !(self.?vrf.?table.orValue(100) in [253, 254, 255])
                      optionalOldSelf: true
                      fieldPath: .vrf.table
                      message: the tables 253 to 255 are reserved for the kernel, so choose another
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?vrf.?table] == [self.?vrf.?table] && [oldSelf.?advertiseVRFIDs] == [self.?advertiseVRFIDs] ||
                        !has(self.advertiseVRFIDs) || !(self.?vrf.?table.orValue(100) in self.advertiseVRFIDs)
                      optionalOldSelf: true
                      fieldPath: .advertiseVRFIDs
                      message: holds vrf.table, which is 100 when unset; remove that ID, or choose another table
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?vrf.?table] == [self.?vrf.?table] && [oldSelf.?learnVRFIDs] == [self.?learnVRFIDs] ||
                        !has(self.learnVRFIDs) || !(self.?vrf.?table.orValue(100) in self.learnVRFIDs)
                      optionalOldSelf: true
                      fieldPath: .learnVRFIDs
                      message: holds vrf.table, which is 100 when unset; remove that ID, or choose another table
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?advertiseVRFIDs] == [self.?advertiseVRFIDs] && [oldSelf.?learnVRFIDs] == [self.?learnVRFIDs] ||
                        !has(self.advertiseVRFIDs) || !has(self.learnVRFIDs) || self.advertiseVRFIDs.all(id, !(id in self.learnVRFIDs))
                      optionalOldSelf: true
                      message: an ID is in both advertiseVRFIDs and learnVRFIDs; remove it from one
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?advertiseVRFIDs] == [self.?advertiseVRFIDs] && [oldSelf.?announceableRanges] == [self.?announceableRanges] ||
                        size(self.?advertiseVRFIDs.orValue([])) == 0 || size(self.announceableRanges) > 0
                      optionalOldSelf: true
                      fieldPath: .advertiseVRFIDs
                      message: advertising needs a range; add one to announceableRanges
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?nodes] == [self.?nodes] || !has(self.nodes) ||
                        [self.nodes.map(node, has(node.asn), string(node.asn))].all(values,
                          size(self.announceableRanges + values) == size(self.announceableRanges) + size(values))
                      optionalOldSelf: true
                      fieldPath: .nodes
                      message: two nodes have the same asn; give each its own
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?nodes] == [self.?nodes] || !has(self.nodes) ||
                        [self.nodes.map(node, has(node.loopbackIPv4), node.loopbackIPv4)].all(values,
                          size(self.announceableRanges + values) == size(self.announceableRanges) + size(values))
                      optionalOldSelf: true
                      fieldPath: .nodes
                      message: two nodes have the same loopbackIPv4; give each its own
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?nodes] == [self.?nodes] || !has(self.nodes) ||
                        [self.nodes.map(node, has(node.loopbackIPv6), node.loopbackIPv6.lowerAscii())].all(values,
                          size(self.announceableRanges + values) == size(self.announceableRanges) + size(values))
                      optionalOldSelf: true
                      fieldPath: .nodes
                      message: two nodes have the same loopbackIPv6; give each its own
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?nodes] == [self.?nodes] || !has(self.nodes) ||
                        [self.nodes.map(node, has(node.name), node.name)].all(values,
                          size(self.announceableRanges + values) == size(self.announceableRanges) + size(values))
                      optionalOldSelf: true
                      fieldPath: .nodes
                      message: two nodes have the same name; give each its own
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?announceableRanges] == [self.?announceableRanges] ||
                        self.announceableRanges.all(cidr, cidr.contains(':') ?
                          cidr.find('[1-9a-fA-F][0:]*/') == '' || int(cidr.split('/')[1]) +
                            16 * (size(cidr.find('[1-9a-fA-F][0:]*/').split(':')) + (cidr.find('[1-9a-fA-F][0:]*/').contains('::') ? 7 - size(cidr.split(':')) : -1)) +
                            4 * (size(cidr.find('[1-9a-fA-F][0:]*/').find('^.0*')) - 1) +
                            (cidr.find('[1-9a-fA-F][0:]*/').matches('^8') ? 3 : cidr.find('[1-9a-fA-F][0:]*/').matches('^[4cC]') ? 2 :
                              cidr.find('[1-9a-fA-F][0:]*/').matches('^[26aAeE]') ? 1 : 0) >= 128 :
                          [cidr.findAll('[0-9]+')].all(parts,
                            (((int(parts[0]) * 256 + int(parts[1])) * 256 + int(parts[2])) * 256 + int(parts[3])) %
                              [4294967296, 2147483648, 1073741824, 536870912, 268435456, 134217728, 67108864, 33554432, 16777216, 8388608, 4194304, 2097152, 1048576, 524288, 262144, 131072, 65536, 32768, 16384, 8192, 4096, 2048, 1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1][int(parts[4])] == 0))
                      optionalOldSelf: true
                      fieldPath: .announceableRanges
                      message: a range has host bits set; give its network's address, as in 192.0.2.0/24
                verticalAutoscaling:
                  description: A VerticalPodAutoscaler for each workload, which sets the requests of its pods. When unset, there is none.
                  type: object
                  required: [updateMode]
                  properties:
                    updateMode:
                      description: >-
                        Off only recommends, and Initial sets the requests of new pods. Recreate and Auto also evict running pods, and
                        InPlaceOrRecreate first tries to resize them.
                      type: string
                      enum: ["Off", Initial, Recreate, InPlaceOrRecreate, Auto]
                    minReplicas:
                      description: "How many pods must be alive for one to be evicted. When unset, the autoscaler's default."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    minAllowed:
                      description: "The lowest requests that it may set, of cpu and memory."
                      type: object
                      maxProperties: 15
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    maxAllowed:
                      description: "The highest requests that it may set, of cpu and memory."
                      type: object
                      maxProperties: 15
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-validations:
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?minAllowed] == [self.?minAllowed] ||
                        !has(self.minAllowed) || self.minAllowed.all(name, name in ['cpu', 'memory'] &&
                          (type(self.minAllowed[name]) == int ? self.minAllowed[name] >= 0 : !self.minAllowed[name].startsWith('-')))
                      optionalOldSelf: true
                      fieldPath: .minAllowed
                      message: may hold only cpu and memory, each 0 or more
                    - rule: >-
                        self != self || oldSelf.hasValue() && [oldSelf.?maxAllowed] == [self.?maxAllowed] ||
                        !has(self.maxAllowed) || self.maxAllowed.all(name, name in ['cpu', 'memory'] &&
                          (type(self.maxAllowed[name]) == int ? self.maxAllowed[name] >= 0 : !self.maxAllowed[name].startsWith('-')))
                      optionalOldSelf: true
                      fieldPath: .maxAllowed
                      message: may hold only cpu and memory, each 0 or more
                    - rule: >-
                        self != self ||
                        oldSelf.hasValue() && [oldSelf.?minAllowed.?cpu] == [self.?minAllowed.?cpu] && [oldSelf.?maxAllowed.?cpu] == [self.?maxAllowed.?cpu] ||
                        !self.?minAllowed.?cpu.hasValue() || !self.?maxAllowed.?cpu.hasValue() ||
                        !(type(self.minAllowed['cpu']) == int ? quantity('0').add(self.minAllowed['cpu']) : quantity(self.minAllowed['cpu'])).isGreaterThan(
                          (type(self.maxAllowed['cpu']) == int ? quantity('0').add(self.maxAllowed['cpu']) : quantity(self.maxAllowed['cpu'])))
                      optionalOldSelf: true
                      message: minAllowed.cpu is above maxAllowed.cpu; lower the first or raise the second
                    - rule: >-
                        self != self ||
                        oldSelf.hasValue() && [oldSelf.?minAllowed.?memory] == [self.?minAllowed.?memory] && [oldSelf.?maxAllowed.?memory] == [self.?maxAllowed.?memory] ||
                        !self.?minAllowed.?memory.hasValue() || !self.?maxAllowed.?memory.hasValue() ||
                        !(type(self.minAllowed['memory']) == int ? quantity('0').add(self.minAllowed['memory']) : quantity(self.minAllowed['memory'])).isGreaterThan(
                          (type(self.maxAllowed['memory']) == int ? quantity('0').add(self.maxAllowed['memory']) : quantity(self.maxAllowed['memory'])))
                      optionalOldSelf: true
                      message: minAllowed.memory is above maxAllowed.memory; lower the first or raise the second
                suspend:
                  description: While true, the operator writes to none of the children, and the condition Suspended is True.
                  type: boolean
                targetClusterRef:
                  description: Another cluster to run the children in. When unset, this one. It cannot be added, changed or removed.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: "A cluster that is registered with the operator."
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
            status:
              description: What the operator last saw.
              type: object
              properties:
                observedGeneration: {description: The generation that this status describes., type: integer, format: int64}
                conditions:
                  description: Ready, and the conditions that it sums up.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {description: What the condition is about., type: string, minLength: 1, maxLength: 316}
                      status: {description: Whether it holds., type: string, enum: ["True", "False", Unknown]}
                      reason: {description: "The cause, as one word for programs.", type: string, minLength: 1, maxLength: 1024}
                      message: {description: "The cause, for people.", type: string, maxLength: 32768}
                      lastTransitionTime: {description: When the status last changed., type: string, format: date-time}
                      observedGeneration: {description: The generation that it was worked out from., type: integer, format: int64, minimum: 0}
                installedImage: {description: The image that ovn-controller runs., type: string}
                keptImage:
                  description: The image that a resource without spec.image stays on, because the operator's default may be an older OVN.
                  type: string
                desiredNumberScheduled: {description: How many nodes should run ovn-controller., type: integer, format: int32}
                numberReady: {description: On how many it is ready., type: integer, format: int32}
                clientSecretName: {description: The Secret with the certificate that the chassis present., type: string}
                nodes:
                  description: The nodes that are a chassis, or are still being removed.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {description: The Node's name., type: string}
                      systemID: {description: The UUID that names its chassis in the Southbound database., type: string}
                      configHash: {description: Eight hex digits that identify the settings last applied to it., type: string}
                      gateway: {description: "It is a gateway, or was one and has not been evacuated yet.", type: boolean}
                      gatewayEvacuated: {description: "It lost the gateway role, and its gateway ports were moved away.", type: boolean}
                      leaving: {description: "It is gone or no longer selected, and its chassis is to be deleted.", type: boolean}
                      sharedSwitch: {description: "Its Open vSwitch is the pod network's, so guests go into br-guest.", type: boolean}
                      fabric: {description: "It is part of a BGP underlay, which is not supported.", type: boolean}
