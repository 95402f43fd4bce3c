# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovncentrals.ovn.openstack.c5c3.io
  annotations:
    # Deleting it would delete every OVNCentral, and their databases.
    helm.sh/resource-policy: keep
spec:
  group: ovn.openstack.c5c3.io
  scope: Namespaced
  names: {kind: OVNCentral, listKind: OVNCentralList, plural: ovncentrals, singular: ovncentral}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: NB, type: integer, jsonPath: .status.northbound.readyReplicas}
        - {name: SB, type: integer, jsonPath: .status.southbound.readyReplicas}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: OVN's Northbound and Southbound databases, with northd, backups and an optional relay.
          type: object
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || size(self.metadata.name) <= 45
              optionalOldSelf: true
              message: metadata.name may have at most 45 characters, since it goes into the names and labels of its children
            - rule: oldSelf.hasValue() || self.metadata.name.matches('^[a-z][-a-z0-9]*$')
              optionalOldSelf: true
              message: metadata.name begins the names of Services, so it must start with a letter and have no dots
            - rule: >-
                !has(self.spec.northd.deployment.topologySpreadConstraints) ||
                self.spec.northd.deployment.topologySpreadConstraints.all(each,
                  !has(each.labelSelector) || has(each.labelSelector.matchLabels) &&
                  each.labelSelector.matchLabels == {'app.kubernetes.io/name': 'ovncentral',
                    'app.kubernetes.io/instance': self.metadata.name, 'app.kubernetes.io/component': 'northd'})
              fieldPath: .spec.northd.deployment.topologySpreadConstraints
              message: >-
                leave labelSelector out, or make its matchLabels exactly app.kubernetes.io/name=ovncentral,
                app.kubernetes.io/instance=<this resource's name> and app.kubernetes.io/component=northd
          properties:
            spec:
              description: What to run. Every field has a default or is optional.
              type: object
              default: {}
              x-kubernetes-validations:
                - rule: >-
                    has(self.targetClusterRef) == has(oldSelf.targetClusterRef) &&
                    (!has(self.targetClusterRef) || self.targetClusterRef.name == oldSelf.targetClusterRef.name)
                  message: targetClusterRef is immutable, and cannot be added or removed
                - rule: >-
                    self.?northbound.?nodePortBase.orValue(30641) + self.?northbound.?replicas.orValue(3) <= self.?southbound.?nodePortBase.orValue(30651) ||
                    self.?southbound.?nodePortBase.orValue(30651) + self.?southbound.?replicas.orValue(3) <= self.?northbound.?nodePortBase.orValue(30641)
                  message: >-
                    the node ports of northbound and southbound overlap; each takes one for each member from its
                    nodePortBase, which is 30641 and 30651 when unset
                - rule: >-
                    !self.?relay.?externallyReachable.orValue(false) ||
                    [self.relay.?nodePort.orValue(30661)].all(port,
                      (port < self.?northbound.?nodePortBase.orValue(30641) || port >= self.?northbound.?nodePortBase.orValue(30641) + self.?northbound.?replicas.orValue(3)) &&
                      (port < self.?southbound.?nodePortBase.orValue(30651) || port >= self.?southbound.?nodePortBase.orValue(30651) + self.?southbound.?replicas.orValue(3)))
                  message: >-
                    relay.nodePort, which is 30661 when unset, is among the node ports of northbound or
                    southbound
              properties:
                image:
                  description: "The image with OVN. When unset, the operator's default."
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
                tls:
                  description: Where the certificates come from.
                  type: object
                  properties:
                    issuerRef:
                      description: >-
                        A cert-manager issuer whose Secrets include ca.crt. When unset, the operator issues and renews
                        the certificates itself.
                      type: object
                      required: [name]
                      properties:
                        name: {description: The issuer's name., type: string, minLength: 1}
                        kind:
                          description: An Issuer has to be in this namespace.
                          type: string
                          enum: [ClusterIssuer, Issuer]
                          default: ClusterIssuer
                northbound:
                  description: The Raft cluster of the Northbound database.
                  type: object
                  default: {}
                  properties:
                    replicas:
                      description: The number of members, which is 1, 3 or 5. Immutable.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 5
                      default: 3
                      x-kubernetes-validations:
                        - {rule: self % 2 == 1, message: "replicas must be odd, since an even member adds no tolerance of failure"}
                        - {rule: self == oldSelf, message: replicas is immutable}
                    storage:
                      description: "Each member's volume. Immutable."
                      type: object
                      default: {}
                      properties:
                        size: {description: "The volume's size, in Mi, Gi or Ti.", type: string, pattern: "^[0-9]+(Mi|Gi|Ti)$", default: 1Gi}
                        storageClassName: {description: "The volume's StorageClass. When unset, the cluster's default.", type: string}
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: storage is immutable}
                    electionTimerMs:
                      description: How long members wait for a silent leader before they elect another. A change needs no restart.
                      type: integer
                      format: int32
                      minimum: 1000
                      maximum: 180000
                      default: 1000
                    inactivityProbeMs:
                      description: How long a client may be silent before it is probed. With 0, it never is.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 2147483647
                      default: 60000
                    externallyReachable: {description: Gives each member a node port., type: boolean, default: false}
                    nodePortBase:
                      description: The first member's node port, which the others' follow. When unset, 30641.
                      type: integer
                      format: int32
                      minimum: 30000
                      maximum: 32767
                    resources:
                      description: "Each member's requests and limits."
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
                      description: "The members' PriorityClass, which must exist."
                      type: string
                    nodeSelector:
                      description: "Labels that a node must have to run the pods."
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
                    tolerations:
                      description: "Taints that the pods put up with."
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
                    affinity:
                      description: As in a pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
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
                  x-kubernetes-validations:
                    - rule: self.?nodePortBase.orValue(30641) + self.?replicas.orValue(3) - 1 <= 32767
                      message: nodePortBase must leave a port for each member, and the last node port is 32767
                southbound:
                  description: The Raft cluster of the Southbound database.
                  type: object
                  default: {}
                  properties:
                    replicas:
                      description: The number of members, which is 1, 3 or 5. Immutable.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 5
                      default: 3
                      x-kubernetes-validations:
                        - {rule: self % 2 == 1, message: "replicas must be odd, since an even member adds no tolerance of failure"}
                        - {rule: self == oldSelf, message: replicas is immutable}
                    storage:
                      description: "Each member's volume. Immutable."
                      type: object
                      default: {}
                      properties:
                        size: {description: "The volume's size, in Mi, Gi or Ti.", type: string, pattern: "^[0-9]+(Mi|Gi|Ti)$", default: 1Gi}
                        storageClassName: {description: "The volume's StorageClass. When unset, the cluster's default.", type: string}
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: storage is immutable}
                    electionTimerMs:
                      description: How long members wait for a silent leader before they elect another. A change needs no restart.
                      type: integer
                      format: int32
                      minimum: 1000
                      maximum: 180000
                      default: 1000
                    inactivityProbeMs:
                      description: How long a client may be silent before it is probed. With 0, it never is.
                      type: integer
                      format: int32
                      minimum: 0
                      maximum: 2147483647
                      default: 60000
                    externallyReachable: {description: Gives each member a node port., type: boolean, default: false}
                    nodePortBase:
                      description: The first member's node port, which the others' follow. When unset, 30651.
                      type: integer
                      format: int32
                      minimum: 30000
                      maximum: 32767
                    resources:
                      description: "Each member's requests and limits."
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
                      description: "The members' PriorityClass, which must exist."
                      type: string
                    nodeSelector:
                      description: "Labels that a node must have to run the pods."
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
                    tolerations:
                      description: "Taints that the pods put up with."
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
                    affinity:
                      description: As in a pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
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
                  x-kubernetes-validations:
                    - rule: self.?nodePortBase.orValue(30651) + self.?replicas.orValue(3) - 1 <= 32767
                      message: nodePortBase must leave a port for each member, and the last node port is 32767
                northd:
                  description: The daemon that translates the Northbound database into the Southbound one.
                  type: object
                  default: {}
                  properties:
                    deployment:
                      description: "Its pods. One works, and the others stand by."
                      type: object
                      default: {}
                      properties:
                        replicas: {description: The number of pods., type: integer, format: int32, minimum: 1, maximum: 2147483647, default: 3}
                        resources:
                          description: "Each pod's requests and limits."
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
                        terminationGracePeriodSeconds:
                          description: How long a pod has to stop before it is killed. When unset, 30.
                          type: integer
                          format: int64
                          minimum: 10
                        preStopSleepSeconds:
                          description: >-
                            How long a pod keeps running after it is told to stop, which must be less than the grace period. When unset,
                            5 for pods that serve clients, and no wait for others.
                          type: integer
                          format: int64
                          minimum: 0
                        strategy:
                          description: How pods are replaced. When unset, one at a time, each after its successor is ready.
                          type: object
                          properties:
                            type:
                              description: RollingUpdate replaces pods gradually, and Recreate stops them all first.
                              type: string
                              enum: [RollingUpdate, Recreate]
                            rollingUpdate:
                              description: The pace of a rolling update.
                              type: object
                              properties:
                                maxSurge:
                                  description: "How many extra pods may run, as a number or a percentage."
                                  x-kubernetes-int-or-string: true
                                  anyOf: [{type: integer}, {type: string}]
                                  minimum: 0
                                  maximum: 2147483647
                                  pattern: ^[0-9]+%$
                                maxUnavailable:
                                  description: "How many pods may be missing, as a number or a percentage."
                                  x-kubernetes-int-or-string: true
                                  anyOf: [{type: integer}, {type: string}]
                                  minimum: 0
                                  maximum: 2147483647
                                  pattern: ^[0-9]+%$
                          x-kubernetes-validations:
                            - rule: "!(has(self.rollingUpdate) && has(self.type) && self.type == 'Recreate')"
                              message: rollingUpdate cannot be set with the type Recreate
                        topologySpreadConstraints:
                          description: >-
                            As in a pod. When unset, pods are spread over zones and nodes where that is possible. An empty list asks for
                            no spreading.
                          type: array
                          maxItems: 64
                          x-kubernetes-list-type: atomic
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              labelSelector:
                                description: The Deployment's own selector, which is also what it is when unset.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  matchLabels:
                                    description: "The labels app.kubernetes.io/name, /instance and /component of the pods."
                                    type: object
                                    additionalProperties: {type: string}
                                  matchExpressions:
                                    description: Must be empty.
                                    type: array
                                    maxItems: 0
                                    items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                        priorityClassName:
                          description: "The pods' PriorityClass, which must exist."
                          type: string
                        nodeSelector:
                          description: "Labels that a node must have to run the pods."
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
                        tolerations:
                          description: "Taints that the pods put up with."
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
                        affinity:
                          description: As in a pod.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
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
                      x-kubernetes-validations:
                        - rule: self.?preStopSleepSeconds.orValue(5) < self.?terminationGracePeriodSeconds.orValue(30)
                          message: preStopSleepSeconds must be less than terminationGracePeriodSeconds, which is 30 when unset
                    threads:
                      description: How many threads compute logical flows.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 16
                      default: 1
                relay:
                  description: Relays that serve the Southbound database to the chassis. When unset, there are none.
                  type: object
                  required: [replicas]
                  x-kubernetes-validations:
                    - rule: >-
                        oldSelf.hasValue() && [oldSelf.?nodePort] == [self.?nodePort] && [oldSelf.?externallyReachable] == [self.?externallyReachable] ||
                        !has(self.nodePort) || self.?externallyReachable.orValue(false)
                      optionalOldSelf: true
                      fieldPath: .nodePort
                      message: nodePort needs externallyReachable; set that to true, or remove nodePort
                  properties:
                    replicas: {description: The number of relays., type: integer, format: int32, minimum: 1, maximum: 2147483647}
                    resources:
                      description: "Each relay's requests and limits."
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
                    externallyReachable: {description: Gives the relays' Service a node port., type: boolean}
                    nodePort:
                      description: That port, which needs externallyReachable. When unset, 30661.
                      type: integer
                      format: int32
                      minimum: 30000
                      maximum: 32767
                    nodeSelector:
                      description: "Labels that a node must have to run the pods."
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
                    tolerations:
                      description: "Taints that the pods put up with."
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
                    affinity:
                      description: As in a pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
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
                backup:
                  description: Snapshots of both databases. They are taken even when this is unset.
                  type: object
                  properties:
                    schedule:
                      description: "When to take them, as in a CronJob. When unset, \"0 2 * * *\"."
                      type: string
                      maxLength: 256
                      x-kubernetes-validations:
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self || !self.contains('TZ')
                          optionalOldSelf: true
                          message: a schedule cannot name a time zone; remove it, and give the time in the zone of kube-controller-manager
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self || self.matches(r'^\s*[^\s@]\S*(\s+\S+){4}\s*$') ||
                            self.matches('^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$') ||
                            self.matches('^@every [-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$')
                          optionalOldSelf: true
                          message: >-
                            a schedule must be five cron fields, as in "0 2 * * *", or @hourly, @daily, @midnight, @weekly, @monthly, @yearly
                            or @annually, or @every and a duration, as in "@every 1h30m"
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self || !self.matches(r'^\s*[^\s@]\S*(\s+\S+){4}\s*$') ||
                            self.lowerAscii().matches(r'^\s*(\S+\s+){0}((([*?](-[^\s,/]*)?|([+]?0*([1-5]?[0-9]))(-([+]?0*([1-5]?[0-9])))?)(/[+]?0*[1-9][0-9]{0,17})?)?,)*(([*?](-[^\s,/]*)?|([+]?0*([1-5]?[0-9]))(-([+]?0*([1-5]?[0-9])))?)(/[+]?0*[1-9][0-9]{0,17})?)?(\s+\S+){4}\s*$')
                          optionalOldSelf: true
                          message: >-
                            a schedule's minute must be *, or values or ranges from 0 to 59 joined by commas, each with
                            an optional step from /1
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self || !self.matches(r'^\s*[^\s@]\S*(\s+\S+){4}\s*$') ||
                            self.lowerAscii().matches(r'^\s*(\S+\s+){1}((([*?](-[^\s,/]*)?|([+]?0*(1?[0-9]|2[0-3]))(-([+]?0*(1?[0-9]|2[0-3])))?)(/[+]?0*[1-9][0-9]{0,17})?)?,)*(([*?](-[^\s,/]*)?|([+]?0*(1?[0-9]|2[0-3]))(-([+]?0*(1?[0-9]|2[0-3])))?)(/[+]?0*[1-9][0-9]{0,17})?)?(\s+\S+){3}\s*$')
                          optionalOldSelf: true
                          message: >-
                            a schedule's hour must be *, or values or ranges from 0 to 23 joined by commas, each with
                            an optional step from /1
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self || !self.matches(r'^\s*[^\s@]\S*(\s+\S+){4}\s*$') ||
                            self.lowerAscii().matches(r'^\s*(\S+\s+){2}((([*?](-[^\s,/]*)?|([+]?0*([1-9]|[12][0-9]|3[01]))(-([+]?0*([1-9]|[12][0-9]|3[01])))?)(/[+]?0*[1-9][0-9]{0,17})?)?,)*(([*?](-[^\s,/]*)?|([+]?0*([1-9]|[12][0-9]|3[01]))(-([+]?0*([1-9]|[12][0-9]|3[01])))?)(/[+]?0*[1-9][0-9]{0,17})?)?(\s+\S+){2}\s*$')
                          optionalOldSelf: true
                          message: >-
                            a schedule's day of the month must be *, or values or ranges from 1 to 31 joined by commas, each with
                            an optional step from /1
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self || !self.matches(r'^\s*[^\s@]\S*(\s+\S+){4}\s*$') ||
                            self.lowerAscii().matches(r'^\s*(\S+\s+){3}((([*?](-[^\s,/]*)?|([+]?0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-([+]?0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[+]?0*[1-9][0-9]{0,17})?)?,)*(([*?](-[^\s,/]*)?|([+]?0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-([+]?0*([1-9]|1[0-2])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(/[+]?0*[1-9][0-9]{0,17})?)?(\s+\S+){1}\s*$')
                          optionalOldSelf: true
                          message: >-
                            a schedule's month must be *, or values or ranges from 1 to 12 or JAN to DEC joined by commas, each with
                            an optional step from /1
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self || !self.matches(r'^\s*[^\s@]\S*(\s+\S+){4}\s*$') ||
                            self.lowerAscii().matches(r'^\s*(\S+\s+){4}((([*?](-[^\s,/]*)?|([+]?0*([0-6])|sun|mon|tue|wed|thu|fri|sat)(-([+]?0*([0-6])|sun|mon|tue|wed|thu|fri|sat))?)(/[+]?0*[1-9][0-9]{0,17})?)?,)*(([*?](-[^\s,/]*)?|([+]?0*([0-6])|sun|mon|tue|wed|thu|fri|sat)(-([+]?0*([0-6])|sun|mon|tue|wed|thu|fri|sat))?)(/[+]?0*[1-9][0-9]{0,17})?)?(\s+\S+){0}\s*$')
                          optionalOldSelf: true
                          message: >-
                            a schedule's day of the week must be *, or values or ranges from 0 to 6 or SUN to SAT joined by commas, each with
                            an optional step from /1
                        - rule: >-
                            oldSelf.hasValue() && oldSelf.value() == self || !self.lowerAscii().replace('+', '').replace('jan', '1').replace('feb', '2').replace('mar', '3').replace('apr', '4').replace('may', '5').replace('jun', '6').replace('jul', '7').replace('aug', '8').replace('sep', '9').replace('oct', '10').replace('nov', '11').replace('dec', '12').replace('sun', '0').replace('mon', '1').replace('tue', '2').replace('wed', '3').replace('thu', '4').replace('fri', '5').replace('sat', '6')
                            .matches(r'(^|[\s,])0*(1-0*[0-0]|2-0*[0-1]|3-0*[0-2]|4-0*[0-3]|5-0*[0-4]|6-0*[0-5]|7-0*[0-6]|8-0*[0-7]|9-0*[0-8]|1[0-9]-0*[0-0]?[0-9]|11-0*1[0-0]|12-0*1[0-1]|13-0*1[0-2]|14-0*1[0-3]|15-0*1[0-4]|16-0*1[0-5]|17-0*1[0-6]|18-0*1[0-7]|19-0*1[0-8]|2[0-9]-0*[0-1]?[0-9]|21-0*2[0-0]|22-0*2[0-1]|23-0*2[0-2]|24-0*2[0-3]|25-0*2[0-4]|26-0*2[0-5]|27-0*2[0-6]|28-0*2[0-7]|29-0*2[0-8]|3[0-9]-0*[0-2]?[0-9]|31-0*3[0-0]|32-0*3[0-1]|33-0*3[0-2]|34-0*3[0-3]|35-0*3[0-4]|36-0*3[0-5]|37-0*3[0-6]|38-0*3[0-7]|39-0*3[0-8]|4[0-9]-0*[0-3]?[0-9]|41-0*4[0-0]|42-0*4[0-1]|43-0*4[0-2]|44-0*4[0-3]|45-0*4[0-4]|46-0*4[0-5]|47-0*4[0-6]|48-0*4[0-7]|49-0*4[0-8]|5[0-9]-0*[0-4]?[0-9]|51-0*5[0-0]|52-0*5[0-1]|53-0*5[0-2]|54-0*5[0-3]|55-0*5[0-4]|56-0*5[0-5]|57-0*5[0-6]|58-0*5[0-7]|59-0*5[0-8])\b')
                          optionalOldSelf: true
                          message: a range in the schedule runs backwards; put its lower end first, or split it in two, as in 22-23,0-2
                    retentionDays:
                      description: How long snapshots stay on the volume. The bucket is never pruned. When unset, 14.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    suspend: {description: "While true, no backup starts.", type: boolean}
                    storage:
                      description: "The volume that holds the snapshots. It stays when this resource is deleted."
                      type: object
                      default: {}
                      properties:
                        size: {description: "The volume's size, in Mi, Gi or Ti.", type: string, pattern: "^[0-9]+(Mi|Gi|Ti)$", default: 1Gi}
                        storageClassName: {description: "The volume's StorageClass. When unset, the cluster's default.", type: string}
                    s3:
                      description: A bucket that the snapshots are also uploaded to.
                      type: object
                      required: [bucket, endpoint, credentialsSecretRef]
                      properties:
                        bucket: {description: The bucket's name., type: string, minLength: 1}
                        endpoint: {description: "The server's URL, which must be HTTPS.", type: string, pattern: "^https://"}
                        credentialsSecretRef:
                          description: "A Secret with access-key-id and secret-access-key, and with ca.crt if a private authority signed the endpoint's certificate."
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: "A Secret in this namespace."
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            key:
                              description: The key to read, where a single value is wanted.
                              type: string
                        prefix: {description: The folder within the bucket., type: string}
                        region: {description: "The bucket's region, if the server asks for one.", type: string}
                        image:
                          description: "The image with rclone. When unset, the operator's default."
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
                jobs:
                  description: >-
                    The backup's pods. A field other than resources that is unset comes from northd.deployment, of
                    whose affinity only nodeAffinity is taken. An empty value means none.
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
                    nodeSelector:
                      description: "Labels that a node must have to run the pods."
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
                    tolerations:
                      description: "Taints that the pods put up with."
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
                    affinity:
                      description: As in a pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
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
                northbound:
                  description: The state of the Northbound database.
                  type: object
                  properties:
                    internalDbAddress: {description: "The members' addresses inside the cluster, joined by commas.", type: string}
                    dbAddress: {description: "The members' addresses on their nodes, if they are externally reachable.", type: string}
                    readyReplicas: {description: How many members are ready., type: integer, format: int32}
                    founded: {description: "The Raft cluster has existed, so no member may found another.", type: boolean}
                    founder: {description: "The pod chosen to found the Raft cluster, until it is founded.", type: string}
                    electionTimerMs: {description: The election timer that is in force., type: integer, format: int32}
                southbound:
                  description: The state of the Southbound database.
                  type: object
                  properties:
                    internalDbAddress: {description: "The members' addresses inside the cluster, joined by commas.", type: string}
                    dbAddress: {description: "The members' addresses on their nodes, if they are externally reachable.", type: string}
                    readyReplicas: {description: How many members are ready., type: integer, format: int32}
                    founded: {description: "The Raft cluster has existed, so no member may found another.", type: boolean}
                    founder: {description: "The pod chosen to found the Raft cluster, until it is founded.", type: string}
                    electionTimerMs: {description: The election timer that is in force., type: integer, format: int32}
                relayAddress: {description: The relays' address inside the cluster., type: string}
                relayDbAddress: {description: "The relays' address on the nodes, if they are externally reachable.", type: string}
                clientSecretName: {description: The Secret with a client certificate for both databases., type: string}
                installedImage: {description: "The image that runs, once northd is available on it.", type: string}
                keptImage:
                  description: The image that a resource without spec.image stays on, because the operator's default may be an older OVN.
                  type: string
