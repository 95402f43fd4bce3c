{{- define "ovenbird.schema.storage" -}}
description: {{ quote . }}
type: object
default: {}
properties:
  size: {description: "The volume's size, in Mi, Gi or Ti.", type: string, pattern: "^[0-9]+(Mi|Gi|Ti)$", default: 1Gi}
  storageClassName: {description: "The volume's StorageClass. When unset, the cluster's default.", type: string}
{{- end }}

{{- /* It takes (list NAME FIRST_NODE_PORT). */}}
{{- define "ovenbird.schema.ovnDatabase" -}}
description: The Raft cluster of the {{ first . }} database.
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
      {{- include "ovenbird.rules.immutable" "replicas" | nindent 6 }}
  storage:
    {{- include "ovenbird.schema.storage" "Each member's volume. Immutable." | nindent 4 }}
    x-kubernetes-validations:
      {{- include "ovenbird.rules.immutable" "storage" | nindent 6 }}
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
    description: The first member's node port, which the others' follow. When unset, {{ index . 1 }}.
    type: integer
    format: int32
    minimum: 30000
    maximum: 32767
  resources:
    {{- include "ovenbird.schema.resources" "Each member's requests and limits." | nindent 4 }}
  priorityClassName:
    {{- include "ovenbird.schema.priorityClassName" "The members' PriorityClass, which must exist." | nindent 4 }}
  {{- include "ovenbird.fields.placement" . | nindent 2 }}
  {{- include "ovenbird.fields.verticalAutoscaling" . | nindent 2 }}
x-kubernetes-validations:
  - rule: self.?nodePortBase.orValue({{ index . 1 }}) + self.?replicas.orValue(3) - 1 <= 32767
    message: nodePortBase must leave a port for each member, and the last node port is 32767
{{- end }}

{{- /* It takes the database's name. */}}
{{- define "ovenbird.schema.ovnDatabaseStatus" -}}
description: The state of the {{ . }} database.
type: object
properties:
  internalDbAddress: {description: "The members' addresses inside the cluster, joined by commas.", type: string}
  dbAddress: {description: "The members' addresses on their nodes, if they are externally reachable.", type: string}
  readyReplicas: {description: How many members are ready., type: integer, format: int32}
  founded: {description: "The Raft cluster has existed, so no member may found another.", type: boolean}
  founder: {description: "The pod chosen to found the Raft cluster, until it is founded.", type: string}
  electionTimerMs: {description: The election timer that is in force., type: integer, format: int32}
{{- end }}

{{- if (.Values.ovnOperator).enabled }}
{{- /* The operator applies these ports, and the rules have to assume the same. */}}
{{- $nbPort := 30641 }}
{{- $sbPort := 30651 }}
{{- $relayPort := 30661 }}
{{- $nb := printf "self.?northbound.?nodePortBase.orValue(%d)" $nbPort }}
{{- $sb := printf "self.?southbound.?nodePortBase.orValue(%d)" $sbPort }}
{{- /* The API server also tries the rules on a default of {}, before it fills in the defaults within. */}}
{{- $nbMembers := "self.?northbound.?replicas.orValue(3)" }}
{{- $sbMembers := "self.?southbound.?replicas.orValue(3)" }}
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
            {{- include "ovenbird.rules.nameLength" 45 | nindent 12 }}
            {{- include "ovenbird.rules.serviceName" . | nindent 12 }}
            {{- include "ovenbird.rules.spread" (list "spec.northd.deployment" "ovncentral" "northd") | nindent 12 }}
          properties:
            spec:
              description: What to run. Every field has a default or is optional.
              type: object
              default: {}
              x-kubernetes-validations:
                {{- include "ovenbird.rules.spec" . | nindent 16 }}
                - rule: >-
                    {{ $nb }} + {{ $nbMembers }} <= {{ $sb }} ||
                    {{ $sb }} + {{ $sbMembers }} <= {{ $nb }}
                  message: >-
                    the node ports of northbound and southbound overlap; each takes one for each member from its
                    nodePortBase, which is {{ $nbPort }} and {{ $sbPort }} when unset
                - rule: >-
                    !self.?relay.?externallyReachable.orValue(false) ||
                    [self.relay.?nodePort.orValue({{ $relayPort }})].all(port,
                      (port < {{ $nb }} || port >= {{ $nb }} + {{ $nbMembers }}) &&
                      (port < {{ $sb }} || port >= {{ $sb }} + {{ $sbMembers }}))
                  message: >-
                    relay.nodePort, which is {{ $relayPort }} when unset, is among the node ports of northbound or
                    southbound
              properties:
                image:
                  {{- include "ovenbird.schema.image" "The image with OVN. When unset, the operator's default." | nindent 18 }}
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
                  {{- include "ovenbird.schema.ovnDatabase" (list "Northbound" $nbPort) | nindent 18 }}
                southbound:
                  {{- include "ovenbird.schema.ovnDatabase" (list "Southbound" $sbPort) | nindent 18 }}
                northd:
                  description: The daemon that translates the Northbound database into the Southbound one.
                  type: object
                  default: {}
                  properties:
                    deployment:
                      {{- include "ovenbird.schema.deployment" "Its pods. One works, and the others stand by." | nindent 22 }}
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
                        {{ include "ovenbird.cel.unchangedAt" (list "nodePort" "externallyReachable") }} ||
                        !has(self.nodePort) || self.?externallyReachable.orValue(false)
                      optionalOldSelf: true
                      fieldPath: .nodePort
                      message: nodePort needs externallyReachable; set that to true, or remove nodePort
                  properties:
                    replicas: {description: The number of relays., type: integer, format: int32, minimum: 1, maximum: 2147483647}
                    resources:
                      {{- include "ovenbird.schema.resources" "Each relay's requests and limits." | nindent 22 }}
                    externallyReachable: {description: Gives the relays' Service a node port., type: boolean}
                    nodePort:
                      description: That port, which needs externallyReachable. When unset, {{ $relayPort }}.
                      type: integer
                      format: int32
                      minimum: 30000
                      maximum: 32767
                    {{- include "ovenbird.fields.placement" . | nindent 20 }}
                    {{- include "ovenbird.fields.verticalAutoscaling" . | nindent 20 }}
                backup:
                  description: Snapshots of both databases. They are taken even when this is unset.
                  type: object
                  properties:
                    schedule:
                      {{- include "ovenbird.schema.schedule" `When to take them, as in a CronJob. When unset, "0 2 * * *".` | nindent 22 }}
                    retentionDays:
                      description: How long snapshots stay on the volume. The bucket is never pruned. When unset, 14.
                      type: integer
                      format: int32
                      minimum: 1
                      maximum: 2147483647
                    suspend: {description: "While true, no backup starts.", type: boolean}
                    storage:
                      {{- include "ovenbird.schema.storage" "The volume that holds the snapshots. It stays when this resource is deleted." | nindent 22 }}
                    s3:
                      description: A bucket that the snapshots are also uploaded to.
                      type: object
                      required: [bucket, endpoint, credentialsSecretRef]
                      properties:
                        bucket: {description: The bucket's name., type: string, minLength: 1}
                        endpoint: {description: "The server's URL, which must be HTTPS.", type: string, pattern: "^https://"}
                        credentialsSecretRef:
                          {{- include "ovenbird.schema.secretRef" "A Secret with access-key-id and secret-access-key, and with ca.crt if a private authority signed the endpoint's certificate." | nindent 26 }}
                        prefix: {description: The folder within the bucket., type: string}
                        region: {description: "The bucket's region, if the server asks for one.", type: string}
                        image:
                          {{- include "ovenbird.schema.image" "The image with rclone. When unset, the operator's default." | nindent 26 }}
                jobs:
                  description: >-
                    The backup's pods. A field other than resources that is unset comes from northd.deployment, of
                    whose affinity only nodeAffinity is taken. An empty value means none.
                  type: object
                  properties:
                    {{- include "ovenbird.fields.jobs" . | nindent 20 }}
                    {{- include "ovenbird.fields.placement" . | nindent 20 }}
                {{- include "ovenbird.fields.spec" . | nindent 16 }}
            status:
              description: What the operator last saw.
              type: object
              properties:
                {{- include "ovenbird.fields.status" . | nindent 16 }}
                northbound:
                  {{- include "ovenbird.schema.ovnDatabaseStatus" "Northbound" | nindent 18 }}
                southbound:
                  {{- include "ovenbird.schema.ovnDatabaseStatus" "Southbound" | nindent 18 }}
                relayAddress: {description: The relays' address inside the cluster., type: string}
                relayDbAddress: {description: "The relays' address on the nodes, if they are externally reachable.", type: string}
                clientSecretName: {description: The Secret with a client certificate for both databases., type: string}
                installedImage: {description: "The image that runs, once northd is available on it.", type: string}
                keptImage:
                  {{- include "ovenbird.schema.keptImage" . | nindent 18 }}
{{- end }}
