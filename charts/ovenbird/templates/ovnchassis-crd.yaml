{{- if (.Values.ovnOperator).enabled }}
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
            {{- include "ovenbird.rules.nameLength" 42 | nindent 12 }}
          properties:
            spec:
              description: Which nodes join which central, and how.
              type: object
              required: [centralRef, nodeSelector]
              x-kubernetes-validations:
                {{- include "ovenbird.rules.spec" . | nindent 16 }}
              properties:
                image:
                  {{- include "ovenbird.schema.image" "The image with OVN and Open vSwitch. When unset, the operator's default." | nindent 18 }}
                centralRef:
                  description: The OVNCentral to join. Immutable.
                  type: object
                  required: [name]
                  properties:
                    name: {description: An OVNCentral in this namespace., type: string, minLength: 1}
                  x-kubernetes-validations:
                    {{- include "ovenbird.rules.immutable" "centralRef" | nindent 20 }}
                nodeSelector:
                  {{- include "ovenbird.schema.nodeSelector" "The labels, at least one, that make a node a chassis." | nindent 18 }}
                  minProperties: 1
                tolerations:
                  {{- include "ovenbird.schema.tolerations" "Taints that the pods on those nodes put up with." | nindent 18 }}
                priorityClassName:
                  {{- include "ovenbird.schema.priorityClassName" "The PriorityClass of both DaemonSets' pods, which must exist. When unset, system-node-critical. When empty, none." | nindent 18 }}
                gateway:
                  description: Which chassis may host routers' gateway ports. When unset, none.
                  type: object
                  required: [nodeSelector]
                  properties:
                    nodeSelector:
                      {{- include "ovenbird.schema.nodeSelector" "The labels, at least one, that a gateway has besides those of spec.nodeSelector." | nindent 22 }}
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
                        {{- include "ovenbird.schema.physicalNetwork" "The name by which provider networks refer to it." | nindent 24 }}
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
                      {{- include "ovenbird.schema.resources" "The requests and limits of ovs-vswitchd. When unset, it requests 100m and 128Mi." | nindent 22 }}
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
                      {{- include "ovenbird.schema.resources" "Its requests and limits. When unset, it requests 100m and 128Mi." | nindent 22 }}
                jobs:
                  description: The Jobs that reconfigure a node, evacuate a gateway and delete a chassis.
                  type: object
                  properties:
                    {{- include "ovenbird.fields.jobs" . | nindent 20 }}
                fabric:
                  {{- include "ovenbird.schema.fabric" . | nindent 18 }}
                {{- include "ovenbird.fields.verticalAutoscaling" . | nindent 16 }}
                {{- include "ovenbird.fields.spec" . | nindent 16 }}
            status:
              description: What the operator last saw.
              type: object
              properties:
                {{- include "ovenbird.fields.status" . | nindent 16 }}
                installedImage: {description: The image that ovn-controller runs., type: string}
                keptImage:
                  {{- include "ovenbird.schema.keptImage" . | nindent 18 }}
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
{{- end }}
