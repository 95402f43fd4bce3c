# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: neutrons.neutron.openstack.c5c3.io
  annotations:
    # Deleting it would delete every Neutron, and their managed databases.
    helm.sh/resource-policy: keep
spec:
  group: neutron.openstack.c5c3.io
  scope: Namespaced
  names: {kind: Neutron, listKind: NeutronList, plural: neutrons, singular: neutron}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Release, type: string, jsonPath: .status.installedRelease}
        - {name: Endpoint, type: string, jsonPath: .status.endpoint}
        - {name: Suspended, type: string, jsonPath: '.status.conditions[?(@.type=="Suspended")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: OpenStack's network service on an OVNCentral, with its API, its workers and its schema.
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: oldSelf.hasValue() || size(self.metadata.name) <= 40
              optionalOldSelf: true
              message: metadata.name may have at most 40 characters, since it goes into the names and labels of its children
            - rule: oldSelf.hasValue() || self.metadata.name.matches('^[a-z][-a-z0-9]*$')
              optionalOldSelf: true
              message: metadata.name begins the names of Services, so it must start with a letter and have no dots
            - rule: >-
                !has(self.spec.deployment.topologySpreadConstraints) ||
                self.spec.deployment.topologySpreadConstraints.all(each,
                  !has(each.labelSelector) || has(each.labelSelector.matchLabels) &&
                  each.labelSelector.matchLabels == {'app.kubernetes.io/name': 'neutron',
                    'app.kubernetes.io/instance': self.metadata.name, 'app.kubernetes.io/component': 'api'})
              fieldPath: .spec.deployment.topologySpreadConstraints
              message: >-
                leave labelSelector out, or make its matchLabels exactly app.kubernetes.io/name=neutron,
                app.kubernetes.io/instance=<this resource's name> and app.kubernetes.io/component=api
          properties:
            spec:
              description: What to run, and the services that it depends on.
              type: object
              required: [openStackRelease, image, database, cache, messaging, keystoneEndpoint, serviceUser, ovn]
              x-kubernetes-validations:
                - rule: >-
                    has(self.targetClusterRef) == has(oldSelf.targetClusterRef) &&
                    (!has(self.targetClusterRef) || self.targetClusterRef.name == oldSelf.targetClusterRef.name)
                  message: targetClusterRef is immutable, and cannot be added or removed
                - rule: "!(has(self.autoscaling) && has(self.deployment.verticalAutoscaling))"
                  message: autoscaling and deployment.verticalAutoscaling cannot both be set
                - rule: >-
                    !has(self.autoscaling) ||
                    self.autoscaling.?minReplicas.orValue(self.deployment.replicas) <= self.autoscaling.maxReplicas
                  fieldPath: .autoscaling
                  message: minReplicas, which is deployment.replicas when unset, may not be above maxReplicas
                - rule: >-
                    !self.?podDisruptionBudget.?minAvailable.hasValue() ||
                    (type(self.podDisruptionBudget.minAvailable) == int ? self.podDisruptionBudget.minAvailable < self.?autoscaling.?minReplicas.orValue(self.deployment.replicas) :
                      !self.podDisruptionBudget.minAvailable.matches('^[0-9]{1,3}%$') ||
                      int(self.podDisruptionBudget.minAvailable.replace('%', '')) * self.?autoscaling.?minReplicas.orValue(self.deployment.replicas) <= 100 * (self.?autoscaling.?minReplicas.orValue(self.deployment.replicas) - 1))
                  fieldPath: .podDisruptionBudget.minAvailable
                  message: >-
                    lets no pod be evicted when the API has its fewest pods, so a node could not be drained; lower it, or raise
                    autoscaling.minReplicas, which is deployment.replicas when unset
                - rule: >-
                    oldSelf.hasValue() && [oldSelf.?autoscaling.?targetCPUUtilization] == [self.?autoscaling.?targetCPUUtilization] && [oldSelf.?deployment.?resources.?requests.?cpu] == [self.?deployment.?resources.?requests.?cpu] && [oldSelf.?deployment.?resources.?limits.?cpu] == [self.?deployment.?resources.?limits.?cpu] || !self.?autoscaling.?targetCPUUtilization.hasValue() ||
                    (self.?deployment.?resources.?requests.?cpu.hasValue() ? (type(self.deployment.resources.requests['cpu']) == int ? quantity('0').add(self.deployment.resources.requests['cpu']) : quantity(self.deployment.resources.requests['cpu'])).isGreaterThan(quantity('0')) :
                      !self.?deployment.?resources.?limits.?cpu.hasValue() || (type(self.deployment.resources.limits['cpu']) == int ? quantity('0').add(self.deployment.resources.limits['cpu']) : quantity(self.deployment.resources.limits['cpu'])).isGreaterThan(quantity('0')))
                  optionalOldSelf: true
                  fieldPath: .autoscaling.targetCPUUtilization
                  message: is a percentage of the request, which is 0; set deployment.resources.requests.cpu above 0
                - rule: >-
                    oldSelf.hasValue() && [oldSelf.?autoscaling.?targetCPUUtilization] == [self.?autoscaling.?targetCPUUtilization] && [oldSelf.?deployment.?resources.?requests.?cpu] == [self.?deployment.?resources.?requests.?cpu] && [oldSelf.?deployment.?resources.?limits.?cpu] == [self.?deployment.?resources.?limits.?cpu] || self.?autoscaling.?targetCPUUtilization.orValue(0) <= 100 ||
                    (self.?deployment.?resources.?limits.?cpu.hasValue() ?
                      self.?deployment.?resources.?requests.?cpu.hasValue() && (type(self.deployment.resources.requests['cpu']) == int ? quantity('0').add(self.deployment.resources.requests['cpu']) : quantity(self.deployment.resources.requests['cpu'])).asApproximateFloat() * double(self.autoscaling.targetCPUUtilization) <=
                        (type(self.deployment.resources.limits['cpu']) == int ? quantity('0').add(self.deployment.resources.limits['cpu']) : quantity(self.deployment.resources.limits['cpu'])).asApproximateFloat() * 100.0000000001 :
                      true)
                  optionalOldSelf: true
                  fieldPath: .autoscaling.targetCPUUtilization
                  message: >-
                    can never be reached, because that percentage of the request is above the limit; lower it, or give
                    deployment.resources a cpu request and either a limit that is high enough or none
                - rule: >-
                    oldSelf.hasValue() && [oldSelf.?autoscaling.?targetMemoryUtilization] == [self.?autoscaling.?targetMemoryUtilization] && [oldSelf.?deployment.?resources.?requests.?memory] == [self.?deployment.?resources.?requests.?memory] && [oldSelf.?deployment.?resources.?limits.?memory] == [self.?deployment.?resources.?limits.?memory] || !self.?autoscaling.?targetMemoryUtilization.hasValue() ||
                    (self.?deployment.?resources.?requests.?memory.hasValue() ? (type(self.deployment.resources.requests['memory']) == int ? quantity('0').add(self.deployment.resources.requests['memory']) : quantity(self.deployment.resources.requests['memory'])).isGreaterThan(quantity('0')) :
                      !self.?deployment.?resources.?limits.?memory.hasValue() || (type(self.deployment.resources.limits['memory']) == int ? quantity('0').add(self.deployment.resources.limits['memory']) : quantity(self.deployment.resources.limits['memory'])).isGreaterThan(quantity('0')))
                  optionalOldSelf: true
                  fieldPath: .autoscaling.targetMemoryUtilization
                  message: is a percentage of the request, which is 0; set deployment.resources.requests.memory above 0
                - rule: >-
                    oldSelf.hasValue() && [oldSelf.?autoscaling.?targetMemoryUtilization] == [self.?autoscaling.?targetMemoryUtilization] && [oldSelf.?deployment.?resources.?requests.?memory] == [self.?deployment.?resources.?requests.?memory] && [oldSelf.?deployment.?resources.?limits.?memory] == [self.?deployment.?resources.?limits.?memory] || self.?autoscaling.?targetMemoryUtilization.orValue(0) <= 100 ||
                    (self.?deployment.?resources.?limits.?memory.hasValue() ?
                      self.?deployment.?resources.?requests.?memory.hasValue() && (type(self.deployment.resources.requests['memory']) == int ? quantity('0').add(self.deployment.resources.requests['memory']) : quantity(self.deployment.resources.requests['memory'])).asApproximateFloat() * double(self.autoscaling.targetMemoryUtilization) <=
                        (type(self.deployment.resources.limits['memory']) == int ? quantity('0').add(self.deployment.resources.limits['memory']) : quantity(self.deployment.resources.limits['memory'])).asApproximateFloat() * 100.0000000001 :
                      self.?deployment.?resources.?requests.?memory.hasValue())
                  optionalOldSelf: true
                  fieldPath: .autoscaling.targetMemoryUtilization
                  message: >-
                    can never be reached, because that percentage of the request is above the limit; lower it, or give
                    deployment.resources a memory request and either a limit that is high enough or none
                - rule: >-
                    !has(self.apiServer.uwsgi.harakiri) ||
                    self.apiServer.uwsgi.harakiri <
                    self.deployment.?terminationGracePeriodSeconds.orValue(30) - self.deployment.?preStopSleepSeconds.orValue(5)
                  fieldPath: .apiServer.uwsgi.harakiri
                  message: >-
                    harakiri must be less than deployment's terminationGracePeriodSeconds minus its preStopSleepSeconds,
                    which are 30 and 5 when unset
              properties:
                openStackRelease:
                  description: "The release in the image, 2025.1 or later. Raising it to the next one, with a new image, starts an upgrade."
                  type: string
                  maxLength: 6
                  pattern: ^[0-9]{4}\.[12]$
                  x-kubernetes-validations:
                    - {rule: self >= '2025.1', message: openStackRelease must be 2025.1 or later}
                image:
                  description: "The image of the API, the workers and the Jobs."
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
                database:
                  description: The SQL database, either in a MariaDB resource or on a server that you run.
                  type: object
                  required: [database, secretRef]
                  properties:
                    clusterRef:
                      description: "A MariaDB, in which the operator has the database made."
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "Its name in this namespace."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    host:
                      description: The name or address of a server where the database and its user exist.
                      type: string
                      pattern: ^[a-zA-Z0-9._:-]+$
                    port:
                      description: "The server's TCP port. When unset, 3306."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 65535
                    database: {description: The database's name., type: string, maxLength: 64, pattern: "^[A-Za-z0-9_]+$"}
                    secretRef:
                      description: "A Secret with username and password. These keys are fixed."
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
                    credentialsMode:
                      description: >-
                        With Static, which it is when unset, a MariaDB gets a user named like this resource. With Dynamic,
                        something else makes the user and keeps the Secret up to date.
                      type: string
                      enum: [Static, Dynamic]
                    tls:
                      description: TLS for connections to the database. When unset, none.
                      type: object
                      required: [caBundleSecretRef, clientCertSecretRef]
                      properties:
                        mode:
                          description: All but disabled check the server's certificate, and verify-full its name too.
                          type: string
                          enum: [disabled, prefer, require, verify-ca, verify-full]
                          default: require
                        caBundleSecretRef:
                          description: "The authorities that vouch for the server. When its key is unset, ca.crt."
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
                        clientCertSecretRef:
                          description: "A Secret with tls.crt and tls.key. These keys are fixed."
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
                    replicas:
                      description: "Accepted and unused."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    storageSize: {description: Accepted and unused., type: string, pattern: "^[0-9]+(Mi|Gi|Ti)$"}
                  x-kubernetes-validations:
                    - rule: has(self.clusterRef) != has(self.host)
                      message: database needs exactly one of clusterRef and host
                    - rule: has(self.clusterRef) || self.?credentialsMode.orValue('Static') != 'Dynamic'
                      message: the credentialsMode Dynamic needs clusterRef
                cache:
                  description: The memcached servers that remember Keystone's tokens.
                  type: object
                  required: [backend]
                  properties:
                    clusterRef:
                      description: "A Memcached."
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "Its name in this namespace."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    servers:
                      description: Servers that you run.
                      type: array
                      x-kubernetes-list-type: atomic
                      items:
                        description: "A server, as HOST:PORT."
                        type: string
                        pattern: ^[^\r\n]*$
                        minLength: 1
                    backend:
                      description: "Accepted and unused."
                      type: string
                      pattern: ^[^\r\n]*$
                      default: dogpile.cache.pymemcache
                    replicas:
                      description: "Accepted and unused."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                  x-kubernetes-validations:
                    - rule: has(self.clusterRef) != (has(self.servers) && size(self.servers) > 0)
                      message: cache needs exactly one of clusterRef and a list of servers that is not empty
                messaging:
                  description: "The message bus. Neutron needs its URL to start, but does not connect to it."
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
                keystoneEndpoint:
                  description: "Keystone's URL, as the pods reach it."
                  type: string
                  maxLength: 2048
                  pattern: ^https?://[^\r\n]*$
                  x-kubernetes-validations:
                    - rule: isURL(self) && url(self).getHostname() != ''
                      message: must be a URL with a host, such as https://keystone.example.org/v3
                keystonePublicEndpoint:
                  description: "Keystone's URL, as clients without a token are told it. When unset, keystoneEndpoint."
                  type: string
                  maxLength: 2048
                  pattern: ^https?://[^\r\n]*$
                  x-kubernetes-validations:
                    - rule: isURL(self) && url(self).getHostname() != ''
                      message: must be a URL with a host, such as https://keystone.example.org/v3
                serviceUser:
                  description: "The Keystone user with which the API checks tokens."
                  type: object
                  required: [secretRef]
                  properties:
                    username:
                      description: "The user's name."
                      type: string
                      pattern: ^[^\r\n]*$
                      minLength: 1
                      default: neutron
                    projectName:
                      description: "The project that its tokens are for."
                      type: string
                      pattern: ^[^\r\n]*$
                      minLength: 1
                      default: service
                    userDomainName:
                      description: "The user's domain."
                      type: string
                      pattern: ^[^\r\n]*$
                      minLength: 1
                      default: Default
                    projectDomainName:
                      description: "The project's domain."
                      type: string
                      pattern: ^[^\r\n]*$
                      minLength: 1
                      default: Default
                    secretRef:
                      description: "The user's password."
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "A Secret in this namespace."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        key: {description: The key that holds the value., type: string, minLength: 1, default: password}
                region:
                  description: "The region in which to look Keystone up in the catalog."
                  type: string
                  pattern: ^[^\r\n]*$
                ovn:
                  description: The OVN that Neutron programs.
                  type: object
                  required: [centralRef]
                  properties:
                    centralRef:
                      description: The OVNCentral whose addresses and client certificate are used.
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "Its name."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        namespace:
                          description: "Its namespace. When unset or empty, this one."
                          type: string
                          maxLength: 63
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                dnsServers:
                  description: The DNS servers that DHCP gives to the guests of subnets that name none. When unset, none are given.
                  type: array
                  maxItems: 16
                  x-kubernetes-list-type: atomic
                  items:
                    type: string
                    maxLength: 45
                    x-kubernetes-validations:
                      - rule: >-
                          (self.matches('^(((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])|([0-9a-fA-F]{1,4}:){6}([0-9a-fA-F]{1,4}:[0-9a-fA-F]{1,4}|((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])))$') || self.matches('^([0-9a-fA-F]{1,4}(:[0-9a-fA-F]{1,4})*)?::(([0-9a-fA-F]{1,4}:)*([0-9a-fA-F]{1,4}|((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])))?$') && !self.matches('([^:]+:+){7}[^:]|([^:]+:+){6}[0-9]+[.]'))
                        message: must be an IPv4 or IPv6 address, such as 192.0.2.53, without a port or a prefix length
                vlanNetworks:
                  description: The physical networks on which an administrator can create VLAN provider networks, with any ID.
                  type: array
                  maxItems: 128
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [physicalNetwork]
                  items:
                    type: object
                    required: [physicalNetwork]
                    properties:
                      physicalNetwork:
                        description: "Its name, as in an OVNChassis's bridgeMappings."
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      ranges:
                        description: The VLAN IDs that Neutron may hand out itself. When unset, none.
                        type: array
                        maxItems: 64
                        x-kubernetes-list-type: atomic
                        items:
                          type: object
                          required: [min, max]
                          properties:
                            min:
                              description: "The first ID."
                              type: integer
                              format: int32
                              minimum: 1
                              maximum: 4094
                            max:
                              description: "The last ID."
                              type: integer
                              format: int32
                              minimum: 1
                              maximum: 4094
                          x-kubernetes-validations:
                            - {rule: self.min <= self.max, message: min is above max; make min the first ID and max the last}
                servicePlugins:
                  description: The service plugins to load besides ovn-router. qos also loads its ML2 extension driver.
                  type: array
                  x-kubernetes-list-type: set
                  items: {type: string, enum: [trunk, qos, port_forwarding, segments, log]}
                mechanismDrivers:
                  description: The ML2 mechanism drivers to load after ovn.
                  type: array
                  maxItems: 16
                  x-kubernetes-list-type: set
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z][a-z0-9_-]*$
                    x-kubernetes-validations:
                      - {rule: self != 'ovn', message: "ovn is always loaded first, so leave it out"}
                deployment:
                  description: "The API's pods."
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
                workers:
                  description: The periodic workers and the OVN maintenance worker.
                  type: object
                  default: {}
                  properties:
                    deployment:
                      description: "The pods of each of the two. It takes no spread constraints."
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
                  x-kubernetes-validations:
                    - rule: size(self.?deployment.?topologySpreadConstraints.orValue([])) == 0
                      fieldPath: .deployment.topologySpreadConstraints
                      message: must be empty, since one selector cannot suit both of the workers' Deployments
                apiServer:
                  description: The server in each of the API's pods.
                  type: object
                  default: {}
                  properties:
                    uwsgi:
                      description: uWSGI's settings.
                      type: object
                      default: {}
                      properties:
                        processes:
                          description: "How many processes answer requests."
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 2147483647
                          default: 2
                        threads:
                          description: "How many threads each process has."
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 2147483647
                          default: 1
                        httpKeepAlive: {description: Lets a connection carry several requests., type: boolean, default: true}
                        httpKeepAliveTimeout:
                          description: "For how many seconds an idle connection stays open."
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 2147483647
                        harakiri:
                          description: "After how many seconds on one request a process is killed. When unset, never."
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 2147483647
                      x-kubernetes-validations:
                        - rule: "!has(self.httpKeepAliveTimeout) || self.httpKeepAlive"
                          message: httpKeepAliveTimeout needs httpKeepAlive
                jobs:
                  description: >-
                    The pods of the migration Jobs and of ovnDBSync. A field other than resources that is unset comes
                    from deployment, of whose affinity only nodeAffinity is taken. An empty value means none.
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
                nova:
                  description: Makes Neutron tell Nova when a port changes. When unset, it does not.
                  type: object
                  required: [serviceUser]
                  properties:
                    region:
                      description: "The region in which to look Nova up in the catalog."
                      type: string
                      pattern: ^[^\r\n]*$
                    serviceUser:
                      description: "The Keystone user that calls Nova."
                      type: object
                      required: [secretRef]
                      properties:
                        username:
                          description: "The user's name."
                          type: string
                          pattern: ^[^\r\n]*$
                          minLength: 1
                          default: neutron-nova
                        projectName:
                          description: "The project that its tokens are for."
                          type: string
                          pattern: ^[^\r\n]*$
                          minLength: 1
                          default: service
                        userDomainName:
                          description: "The user's domain."
                          type: string
                          pattern: ^[^\r\n]*$
                          minLength: 1
                          default: Default
                        projectDomainName:
                          description: "The project's domain."
                          type: string
                          pattern: ^[^\r\n]*$
                          minLength: 1
                          default: Default
                        secretRef:
                          description: "The user's password."
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: "A Secret in this namespace."
                              type: string
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            key: {description: The key that holds the value., type: string, minLength: 1, default: password}
                ovnDBSync:
                  description: A recurring comparison of the Northbound database with Neutron's. When unset, there is none.
                  type: object
                  properties:
                    schedule:
                      description: "When it runs, as in a CronJob. When unset, \"0 * * * *\"."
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
                    syncMode:
                      description: log reports differences, and repair changes the Northbound database to match.
                      type: string
                      enum: [log, repair]
                      default: log
                    suspend: {description: "While true, no run starts.", type: boolean}
                gateway:
                  description: An HTTPRoute to the API. When unset, there is none.
                  type: object
                  required: [hostname, parentRef]
                  properties:
                    hostname: {description: The name that clients ask for., type: string, minLength: 1}
                    parentRef:
                      description: The Gateway to attach to.
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: "Its name."
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        namespace:
                          description: "Its namespace. When unset or empty, this one."
                          type: string
                          maxLength: 63
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                        sectionName: {description: "One of its listeners. When unset, all that allow the route.", type: string}
                    path: {description: "The prefix of the paths that are routed. When unset, /.", type: string}
                    annotations:
                      description: "The HTTPRoute's annotations."
                      type: object
                      additionalProperties: {type: string}
                networkPolicy:
                  description: A NetworkPolicy for all of this resource's pods. When unset, there is none.
                  type: object
                  required: [ingress]
                  properties:
                    ingress:
                      description: Who may reach the API, besides the namespaces of the gateway and of the operator.
                      type: array
                      minItems: 1
                      x-kubernetes-list-type: atomic
                      items:
                        type: object
                        required: [namespaceSelector]
                        properties:
                          namespaceSelector:
                            description: "The clients' namespaces. When empty, all."
                            type: object
                            x-kubernetes-map-type: atomic
                            properties:
                              matchLabels:
                                description: "Labels that must all be there."
                                type: object
                                additionalProperties: {type: string}
                              matchExpressions:
                                description: Tests that must all pass.
                                type: array
                                x-kubernetes-list-type: atomic
                                items:
                                  type: object
                                  required: [key, operator]
                                  properties:
                                    key: {description: The label to test., type: string}
                                    operator: {description: The test., type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                    values: {description: "The values, for In and NotIn.", type: array, x-kubernetes-list-type: atomic, items: {type: string}}
                          podSelector:
                            description: "The clients within them. When unset, all pods."
                            type: object
                            x-kubernetes-map-type: atomic
                            properties:
                              matchLabels:
                                description: "Labels that must all be there."
                                type: object
                                additionalProperties: {type: string}
                              matchExpressions:
                                description: Tests that must all pass.
                                type: array
                                x-kubernetes-list-type: atomic
                                items:
                                  type: object
                                  required: [key, operator]
                                  properties:
                                    key: {description: The label to test., type: string}
                                    operator: {description: The test., type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                    values: {description: "The values, for In and NotIn.", type: array, x-kubernetes-list-type: atomic, items: {type: string}}
                    additionalEgress:
                      description: Egress rules, as in a NetworkPolicy, to follow those for the services that this spec names.
                      type: array
                      x-kubernetes-list-type: atomic
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                autoscaling:
                  description: A HorizontalPodAutoscaler for the API's pods. When unset, there is none.
                  type: object
                  required: [maxReplicas]
                  properties:
                    minReplicas:
                      description: "The fewest pods. When unset, deployment.replicas."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    maxReplicas:
                      description: "The most pods."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    targetCPUUtilization:
                      description: "The use of CPU to aim for, as a percentage of the request."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    targetMemoryUtilization:
                      description: "The use of memory to aim for, as a percentage of the request."
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    behavior:
                      description: How fast the number of pods changes, as in a HorizontalPodAutoscaler.
                      type: object
                      properties:
                        scaleUp:
                          description: "The pace at which pods are added."
                          type: object
                          properties:
                            stabilizationWindowSeconds:
                              description: For how long earlier recommendations hold a change back.
                              type: integer
                              format: int32
                              minimum: 0
                              maximum: 3600
                            selectPolicy:
                              description: Whether the policy that allows the most or the least change applies. Disabled allows none.
                              type: string
                              enum: [Max, Min, Disabled]
                            policies:
                              description: Limits on the change within a period.
                              type: array
                              minItems: 1
                              x-kubernetes-list-type: atomic
                              items:
                                type: object
                                required: [type, value, periodSeconds]
                                properties:
                                  type: {description: The unit of value., type: string, enum: [Pods, Percent]}
                                  value:
                                    description: "The most change within the period."
                                    type: integer
                                    format: int32
                                    minimum: 1
                                    maximum: 2147483647
                                  periodSeconds: {description: The length of the period., type: integer, format: int32, minimum: 1, maximum: 1800}
                            tolerance:
                              description: By what fraction the use may miss the target without a change, such as "0.05".
                              x-kubernetes-int-or-string: true
                              anyOf: [{type: integer}, {type: string}]
                              minimum: 0
                              pattern: ^[+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        scaleDown:
                          description: "The pace at which pods are removed."
                          type: object
                          properties:
                            stabilizationWindowSeconds:
                              description: For how long earlier recommendations hold a change back.
                              type: integer
                              format: int32
                              minimum: 0
                              maximum: 3600
                            selectPolicy:
                              description: Whether the policy that allows the most or the least change applies. Disabled allows none.
                              type: string
                              enum: [Max, Min, Disabled]
                            policies:
                              description: Limits on the change within a period.
                              type: array
                              minItems: 1
                              x-kubernetes-list-type: atomic
                              items:
                                type: object
                                required: [type, value, periodSeconds]
                                properties:
                                  type: {description: The unit of value., type: string, enum: [Pods, Percent]}
                                  value:
                                    description: "The most change within the period."
                                    type: integer
                                    format: int32
                                    minimum: 1
                                    maximum: 2147483647
                                  periodSeconds: {description: The length of the period., type: integer, format: int32, minimum: 1, maximum: 1800}
                            tolerance:
                              description: By what fraction the use may miss the target without a change, such as "0.05".
                              x-kubernetes-int-or-string: true
                              anyOf: [{type: integer}, {type: string}]
                              minimum: 0
                              pattern: ^[+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                  x-kubernetes-validations:
                    - rule: has(self.targetCPUUtilization) || has(self.targetMemoryUtilization)
                      message: autoscaling needs targetCPUUtilization or targetMemoryUtilization
                podDisruptionBudget:
                  description: >-
                    Replaces the default budget of the API's pods. It must let a pod be evicted when the API has its fewest pods.
                  type: object
                  properties:
                    minAvailable:
                      description: "How many pods must stay, as a number or a percentage, which is rounded up."
                      x-kubernetes-int-or-string: true
                      anyOf: [{type: integer}, {type: string}]
                      maximum: 2147483647
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^([0-9]{1,2}|100)%$')"
                          message: must be a number from 0, without quotes, or a percentage from 0% to 100%
                    maxUnavailable:
                      description: "How many pods may be missing, as a number or a percentage, which is rounded up."
                      x-kubernetes-int-or-string: true
                      anyOf: [{type: integer}, {type: string}]
                      maximum: 2147483647
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^([0-9]{1,2}|100)%$')"
                          message: must be a number from 0, without quotes, or a percentage from 0% to 100%
                  x-kubernetes-validations:
                    - rule: has(self.minAvailable) != has(self.maxUnavailable)
                      message: podDisruptionBudget needs exactly one of minAvailable and maxUnavailable
                    - rule: >-
                        !has(self.maxUnavailable) ||
                        (type(self.maxUnavailable) == int ? self.maxUnavailable != 0 : !(self.maxUnavailable in ['0%', '00%']))
                      fieldPath: .maxUnavailable
                      message: lets no pod be evicted, so a node could not be drained; make it more than 0
                logging:
                  description: "What every process logs, and how."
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
                    - rule: "!('DEFAULT' in self && 'auth_strategy' in self['DEFAULT'])"
                      message: "[DEFAULT] auth_strategy belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('DEFAULT' in self && 'api_paste_config' in self['DEFAULT'])"
                      message: "[DEFAULT] api_paste_config belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('DEFAULT' in self && 'transport_url' in self['DEFAULT'])"
                      message: "[DEFAULT] transport_url belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('database' in self && 'connection' in self['database'])"
                      message: "[database] connection belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('keystone_authtoken' in self && 'password' in self['keystone_authtoken'])"
                      message: "[keystone_authtoken] password belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('nova' in self && 'password' in self['nova'])"
                      message: "[nova] password belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_nb_connection' in self['ovn'])"
                      message: "[ovn] ovn_nb_connection belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_nb_private_key' in self['ovn'])"
                      message: "[ovn] ovn_nb_private_key belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_nb_certificate' in self['ovn'])"
                      message: "[ovn] ovn_nb_certificate belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_nb_ca_cert' in self['ovn'])"
                      message: "[ovn] ovn_nb_ca_cert belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_sb_connection' in self['ovn'])"
                      message: "[ovn] ovn_sb_connection belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_sb_private_key' in self['ovn'])"
                      message: "[ovn] ovn_sb_private_key belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_sb_certificate' in self['ovn'])"
                      message: "[ovn] ovn_sb_certificate belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('ovn' in self && 'ovn_sb_ca_cert' in self['ovn'])"
                      message: "[ovn] ovn_sb_ca_cert belongs to the operator, and cannot be set in extraConfig"
                    - rule: "!('securitygroup' in self && 'enable_security_group' in self['securitygroup'])"
                      message: "[securitygroup] enable_security_group belongs to the operator, and cannot be set in extraConfig"
                secretStoreRef:
                  description: A store of External Secrets that must be Ready first. When unset, plain Secrets are enough.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: "The store's name."
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    kind:
                      description: A SecretStore has to be in this namespace.
                      type: string
                      enum: [ClusterSecretStore, SecretStore]
                      default: ClusterSecretStore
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
                endpoint: {description: "The API's URL inside the cluster, once it is available.", type: string}
                installedRelease: {description: The release that the database's schema is at., type: string}
                installedImage: {description: The image that migrated the schema., type: string}
                syncedDatabase: {description: "The database that installedImage migrated, as HOST:PORT/NAME.", type: string}
                targetRelease: {description: The release that an upgrade in progress leads to., type: string}
                upgradePhase: {description: "Expanding, Migrating, RollingUpdate or Contracting, during an upgrade.", type: string}
