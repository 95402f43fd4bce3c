{{- define "ovenbird.schema.endpoint" -}}
description: {{ quote . }}
type: string
maxLength: 2048
pattern: ^https?://[^\r\n]*$
x-kubernetes-validations:
  - rule: isURL(self) && url(self).getHostname() != ''
    message: must be a URL with a host, such as https://keystone.example.org/v3
{{- end }}

{{- define "ovenbird.schema.namespace" -}}
description: {{ quote . }}
type: string
maxLength: 63
pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
{{- end }}

{{- /* It takes (list DESCRIPTION DEFAULT_USERNAME). */}}
{{- define "ovenbird.schema.serviceUser" -}}
description: {{ quote (first .) }}
type: object
required: [secretRef]
properties:
  {{- range list
        (list "username" "The user's name." (index . 1))
        (list "projectName" "The project that its tokens are for." "service")
        (list "userDomainName" "The user's domain." "Default")
        (list "projectDomainName" "The project's domain." "Default") }}
  {{ first . }}:
    {{- include "ovenbird.schema.line" (index . 1) | nindent 4 }}
    minLength: 1
    default: {{ index . 2 }}
  {{- end }}
  secretRef:
    {{- include "ovenbird.schema.secretKeyRef" (list "The user's password." "password") | nindent 4 }}
{{- end }}

{{- define "ovenbird.schema.labelSelector" -}}
description: {{ quote . }}
type: object
x-kubernetes-map-type: atomic
properties:
  matchLabels:
    {{- include "ovenbird.schema.labels" "Labels that must all be there." | nindent 4 }}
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
{{- end }}

{{- if (.Values.neutronOperator).enabled }}
{{- $refused := dict
      "DEFAULT" (list "auth_strategy" "api_paste_config" "transport_url")
      "database" (list "connection")
      "keystone_authtoken" (list "password")
      "nova" (list "password")
      "securitygroup" (list "enable_security_group")
      "ovn" (list "ovn_nb_connection" "ovn_nb_private_key" "ovn_nb_certificate" "ovn_nb_ca_cert"
                  "ovn_sb_connection" "ovn_sb_private_key" "ovn_sb_certificate" "ovn_sb_ca_cert") }}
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
            {{- include "ovenbird.rules.nameLength" 40 | nindent 12 }}
            {{- include "ovenbird.rules.serviceName" . | nindent 12 }}
            {{- include "ovenbird.rules.spread" (list "spec.deployment" "neutron" "api") | nindent 12 }}
          properties:
            spec:
              description: What to run, and the services that it depends on.
              type: object
              required: [openStackRelease, image, database, cache, messaging, keystoneEndpoint, serviceUser, ovn]
              x-kubernetes-validations:
                {{- include "ovenbird.rules.spec" . | nindent 16 }}
                {{- include "ovenbird.rules.scaling" . | nindent 16 }}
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
                  {{- include "ovenbird.schema.release" "The release in the image, 2025.1 or later. Raising it to the next one, with a new image, starts an upgrade." | nindent 18 }}
                image:
                  {{- include "ovenbird.schema.image" "The image of the API, the workers and the Jobs." | nindent 18 }}
                database:
                  description: The SQL database, either in a MariaDB resource or on a server that you run.
                  type: object
                  required: [database, secretRef]
                  properties:
                    clusterRef:
                      {{- include "ovenbird.schema.localRef" "A MariaDB, in which the operator has the database made." | nindent 22 }}
                    host:
                      description: The name or address of a server where the database and its user exist.
                      type: string
                      pattern: ^[a-zA-Z0-9._:-]+$
                    port:
                      {{- include "ovenbird.schema.port" "The server's TCP port. When unset, 3306." | nindent 22 }}
                    database: {description: The database's name., type: string, maxLength: 64, pattern: "^[A-Za-z0-9_]+$"}
                    secretRef:
                      {{- include "ovenbird.schema.secretRef" "A Secret with username and password. These keys are fixed." | nindent 22 }}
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
                          {{- include "ovenbird.schema.secretRef" "The authorities that vouch for the server. When its key is unset, ca.crt." | nindent 26 }}
                        clientCertSecretRef:
                          {{- include "ovenbird.schema.secretRef" "A Secret with tls.crt and tls.key. These keys are fixed." | nindent 26 }}
                    replicas:
                      {{- include "ovenbird.schema.positive" "Accepted and unused." | nindent 22 }}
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
                      {{- include "ovenbird.schema.localRef" "A Memcached." | nindent 22 }}
                    servers:
                      description: Servers that you run.
                      type: array
                      x-kubernetes-list-type: atomic
                      items:
                        {{- include "ovenbird.schema.line" "A server, as HOST:PORT." | nindent 24 }}
                        minLength: 1
                    backend:
                      {{- include "ovenbird.schema.line" "Accepted and unused." | nindent 22 }}
                      default: dogpile.cache.pymemcache
                    replicas:
                      {{- include "ovenbird.schema.positive" "Accepted and unused." | nindent 22 }}
                  x-kubernetes-validations:
                    - rule: has(self.clusterRef) != (has(self.servers) && size(self.servers) > 0)
                      message: cache needs exactly one of clusterRef and a list of servers that is not empty
                messaging:
                  {{- include "ovenbird.schema.messaging" "The message bus. Neutron needs its URL to start, but does not connect to it." | nindent 18 }}
                keystoneEndpoint:
                  {{- include "ovenbird.schema.endpoint" "Keystone's URL, as the pods reach it." | nindent 18 }}
                keystonePublicEndpoint:
                  {{- include "ovenbird.schema.endpoint" "Keystone's URL, as clients without a token are told it. When unset, keystoneEndpoint." | nindent 18 }}
                serviceUser:
                  {{- include "ovenbird.schema.serviceUser" (list "The Keystone user with which the API checks tokens." "neutron") | nindent 18 }}
                region:
                  {{- include "ovenbird.schema.line" "The region in which to look Keystone up in the catalog." | nindent 18 }}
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
                          {{- include "ovenbird.schema.objectName" "Its name." | nindent 26 }}
                        namespace:
                          {{- include "ovenbird.schema.namespace" "Its namespace. When unset or empty, this one." | nindent 26 }}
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
                          {{ include "ovenbird.cel.isIP" "self" }}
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
                        {{- include "ovenbird.schema.physicalNetwork" "Its name, as in an OVNChassis's bridgeMappings." | nindent 24 }}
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
                              {{- include "ovenbird.schema.between" (list "The first ID." 1 4094) | nindent 30 }}
                            max:
                              {{- include "ovenbird.schema.between" (list "The last ID." 1 4094) | nindent 30 }}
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
                  {{- include "ovenbird.schema.deployment" "The API's pods." | nindent 18 }}
                workers:
                  description: The periodic workers and the OVN maintenance worker.
                  type: object
                  default: {}
                  properties:
                    deployment:
                      {{- include "ovenbird.schema.deployment" "The pods of each of the two. It takes no spread constraints." | nindent 22 }}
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
                          {{- include "ovenbird.schema.positive" "How many processes answer requests." | nindent 26 }}
                          default: 2
                        threads:
                          {{- include "ovenbird.schema.positive" "How many threads each process has." | nindent 26 }}
                          default: 1
                        httpKeepAlive: {description: Lets a connection carry several requests., type: boolean, default: true}
                        httpKeepAliveTimeout:
                          {{- include "ovenbird.schema.positive" "For how many seconds an idle connection stays open." | nindent 26 }}
                        harakiri:
                          {{- include "ovenbird.schema.positive" "After how many seconds on one request a process is killed. When unset, never." | nindent 26 }}
                      x-kubernetes-validations:
                        - rule: "!has(self.httpKeepAliveTimeout) || self.httpKeepAlive"
                          message: httpKeepAliveTimeout needs httpKeepAlive
                jobs:
                  description: >-
                    The pods of the migration Jobs and of ovnDBSync. A field other than resources that is unset comes
                    from deployment, of whose affinity only nodeAffinity is taken. An empty value means none.
                  type: object
                  properties:
                    {{- include "ovenbird.fields.jobs" . | nindent 20 }}
                    {{- include "ovenbird.fields.placement" . | nindent 20 }}
                nova:
                  description: Makes Neutron tell Nova when a port changes. When unset, it does not.
                  type: object
                  required: [serviceUser]
                  properties:
                    region:
                      {{- include "ovenbird.schema.line" "The region in which to look Nova up in the catalog." | nindent 22 }}
                    serviceUser:
                      {{- include "ovenbird.schema.serviceUser" (list "The Keystone user that calls Nova." "neutron-nova") | nindent 22 }}
                ovnDBSync:
                  description: A recurring comparison of the Northbound database with Neutron's. When unset, there is none.
                  type: object
                  properties:
                    schedule:
                      {{- include "ovenbird.schema.schedule" `When it runs, as in a CronJob. When unset, "0 * * * *".` | nindent 22 }}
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
                          {{- include "ovenbird.schema.objectName" "Its name." | nindent 26 }}
                        namespace:
                          {{- include "ovenbird.schema.namespace" "Its namespace. When unset or empty, this one." | nindent 26 }}
                        sectionName: {description: "One of its listeners. When unset, all that allow the route.", type: string}
                    path: {description: "The prefix of the paths that are routed. When unset, /.", type: string}
                    annotations:
                      {{- include "ovenbird.schema.labels" "The HTTPRoute's annotations." | nindent 22 }}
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
                            {{- include "ovenbird.schema.labelSelector" "The clients' namespaces. When empty, all." | nindent 28 }}
                          podSelector:
                            {{- include "ovenbird.schema.labelSelector" "The clients within them. When unset, all pods." | nindent 28 }}
                    additionalEgress:
                      description: Egress rules, as in a NetworkPolicy, to follow those for the services that this spec names.
                      type: array
                      x-kubernetes-list-type: atomic
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                {{- include "ovenbird.fields.scaling" . | nindent 16 }}
                logging:
                  {{- include "ovenbird.schema.logging" "What every process logs, and how." | nindent 18 }}
                extraConfig:
                  {{- include "ovenbird.schema.extraConfig" $refused | nindent 18 }}
                secretStoreRef:
                  description: A store of External Secrets that must be Ready first. When unset, plain Secrets are enough.
                  type: object
                  required: [name]
                  properties:
                    name:
                      {{- include "ovenbird.schema.objectName" "The store's name." | nindent 22 }}
                    kind:
                      description: A SecretStore has to be in this namespace.
                      type: string
                      enum: [ClusterSecretStore, SecretStore]
                      default: ClusterSecretStore
                {{- include "ovenbird.fields.spec" . | nindent 16 }}
            status:
              description: What the operator last saw.
              type: object
              properties:
                {{- include "ovenbird.fields.status" . | nindent 16 }}
                endpoint: {description: "The API's URL inside the cluster, once it is available.", type: string}
                installedRelease: {description: The release that the database's schema is at., type: string}
                installedImage: {description: The image that migrated the schema., type: string}
                syncedDatabase: {description: "The database that installedImage migrated, as HOST:PORT/NAME.", type: string}
                targetRelease: {description: The release that an upgrade in progress leads to., type: string}
                upgradePhase: {description: "Expanding, Migrating, RollingUpdate or Contracting, during an upgrade.", type: string}
{{- end }}
