# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: neutronmetadataagents.neutron.openstack.c5c3.io
  annotations:
    # Deleting it would delete every NeutronMetadataAgent, and stop their pods.
    helm.sh/resource-policy: keep
spec:
  group: neutron.openstack.c5c3.io
  scope: Namespaced
  names:
    kind: NeutronMetadataAgent
    listKind: NeutronMetadataAgentList
    plural: neutronmetadataagents
    singular: neutronmetadataagent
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
          description: Passes guests' metadata requests to Nova, on each node of an OVNChassis.
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || size(self.metadata.name) <= 63
              optionalOldSelf: true
              message: metadata.name may have at most 63 characters, since it goes into the names and labels of its children
          properties:
            spec:
              description: Where the agent runs, and how it reaches Nova.
              type: object
              required: [openStackRelease, image, chassisRef]
              x-kubernetes-validations:
                - rule: >-
                    has(self.targetClusterRef) == has(oldSelf.targetClusterRef) &&
                    (!has(self.targetClusterRef) || self.targetClusterRef.name == oldSelf.targetClusterRef.name)
                  message: targetClusterRef is immutable, and cannot be added or removed
              properties:
                openStackRelease:
                  description: "The release in the image, 2025.1 or later."
                  type: string
                  maxLength: 6
                  pattern: ^[0-9]{4}\.[12]$
                  x-kubernetes-validations:
                    - {rule: self >= '2025.1', message: openStackRelease must be 2025.1 or later}
                image:
                  description: "The image with Neutron's OVN metadata agent."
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
                chassisRef:
                  description: "The OVNChassis whose nodes get the agent. Immutable."
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: "Its name in this namespace."
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: chassisRef is immutable}
                novaMetadata:
                  description: Nova's metadata API. When unset, the agent's own defaults apply.
                  type: object
                  properties:
                    host:
                      description: "Its name or address, as the nodes reach it."
                      type: string
                      pattern: ^[^\r\n]*$
                    port:
                      description: "Its TCP port."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 65535
                      default: 8775
                    protocol: {description: Whether it is reached over TLS., type: string, enum: [http, https], default: http}
                    sharedSecretRef:
                      description: "The secret that signs instance ids, which Nova must have too."
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "A Secret in this namespace."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        key: {description: The key that holds the value., type: string, minLength: 1, default: shared_secret}
                    caBundleSecretRef:
                      description: "The authorities that vouch for it, with https."
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "A Secret in this namespace."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        key: {description: The key that holds the value., type: string, minLength: 1, default: ca.crt}
                  x-kubernetes-validations:
                    - rule: "!has(self.caBundleSecretRef) || self.protocol == 'https'"
                      message: caBundleSecretRef needs the protocol https
                metadataWorkers:
                  description: How many extra processes answer requests on each node. When unset, 4.
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 2147483647
                resources:
                  description: "The requests and limits of the agent, and of its init container."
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
                messaging:
                  description: "The message bus, which the agent works without."
                  type: object
                  properties:
                    clusterRef:
                      description: "A RabbitmqCluster, whose default user is used."
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "Its name in this namespace."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    secretRef:
                      description: "The whole transport URL of a broker that you run."
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "A Secret in this namespace."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        key: {description: The key that holds the value., type: string, minLength: 1, default: transport_url}
                    tls:
                      description: Makes connections to the broker use TLS.
                      type: object
                      required: [caBundleSecretRef]
                      properties:
                        caBundleSecretRef:
                          description: "The authorities that vouch for the broker."
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: "A Secret in this namespace."
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            key: {description: The key that holds the value., type: string, minLength: 1, default: ca.crt}
                    replicas:
                      description: "Accepted and unused."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                  x-kubernetes-validations:
                    - rule: has(self.clusterRef) != has(self.secretRef)
                      message: messaging needs exactly one of clusterRef and secretRef
                logging:
                  description: "What the agent logs, and how."
                  type: object
                  default: {}
                  properties:
                    format: {description: "With json, each record is one JSON object.", type: string, enum: [text, json], default: text}
                    level: {description: The root logger's level., type: string, enum: [DEBUG, INFO, WARNING, ERROR, CRITICAL], default: INFO}
                    debug: {description: The option debug of oslo.log., type: boolean, default: false}
                    perLoggerLevels:
                      description: Levels by the name of a Python logger.
                      type: object
                      maxProperties: 1024
                      additionalProperties: {type: string, enum: [DEBUG, INFO, WARNING, ERROR, CRITICAL]}
                      x-kubernetes-validations:
                        - rule: self.all(name, name.matches('^[A-Za-z0-9_][A-Za-z0-9_.-]*$'))
                          message: a logger's name may have only letters, digits, '_', '.' and '-', and may not start with the last two
                extraConfig:
                  description: >-
                    Options by section and name, which override those that the operator renders. A few that hold credentials or that the
                    pods depend on are refused.
                  type: object
                  # The API server takes the rules only for bounded maps.
                  maxProperties: 256
                  additionalProperties:
                    type: object
                    maxProperties: 512
                    additionalProperties: {type: string, pattern: '^[^\r\n]*$'}
                    x-kubernetes-validations:
                      - rule: self.all(name, name.matches('^[A-Za-z0-9_][A-Za-z0-9_.-]*$'))
                        message: an option's name may have only letters, digits, '_', '.' and '-', and may not start with the last two
                  x-kubernetes-validations:
                    - rule: self.all(name, name.matches('^[A-Za-z0-9_][A-Za-z0-9_.:-]*$'))
                      message: a section's name may have only letters, digits, '_', '.', ':' and '-', and may not start with the last three
                    - rule: "!('DEFAULT' in self && 'metadata_proxy_shared_secret' in self['DEFAULT'])"
                      message: "[DEFAULT] metadata_proxy_shared_secret belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_sb_connection' in self['ovn'])"
                      message: "[ovn] ovn_sb_connection belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_sb_private_key' in self['ovn'])"
                      message: "[ovn] ovn_sb_private_key belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_sb_certificate' in self['ovn'])"
                      message: "[ovn] ovn_sb_certificate belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_sb_ca_cert' in self['ovn'])"
                      message: "[ovn] ovn_sb_ca_cert belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovs' in self && 'ovsdb_connection' in self['ovs'])"
                      message: "[ovs] ovsdb_connection belongs to the operator, and cannot be set in extraConfig"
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
                installedImage: {description: "The image that runs, once every pod is ready on it.", type: string}
                desiredNumberScheduled: {description: How many nodes should run the agent., type: integer, format: int32}
                numberReady: {description: On how many it is ready., type: integer, format: int32}
