{{- if (.Values.neutronOperator).enabled }}
{{- $refused := dict
      "DEFAULT" (list "metadata_proxy_shared_secret")
      "ovs" (list "ovsdb_connection")
      "ovn" (list "ovn_sb_connection" "ovn_sb_private_key" "ovn_sb_certificate" "ovn_sb_ca_cert") }}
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
            {{- include "ovenbird.rules.nameLength" 63 | nindent 12 }}
          properties:
            spec:
              description: Where the agent runs, and how it reaches Nova.
              type: object
              required: [openStackRelease, image, chassisRef]
              x-kubernetes-validations:
                {{- include "ovenbird.rules.spec" . | nindent 16 }}
              properties:
                openStackRelease:
                  {{- include "ovenbird.schema.release" "The release in the image, 2025.1 or later." | nindent 18 }}
                image:
                  {{- include "ovenbird.schema.image" "The image with Neutron's OVN metadata agent." | nindent 18 }}
                chassisRef:
                  {{- include "ovenbird.schema.localRef" "The OVNChassis whose nodes get the agent. Immutable." | nindent 18 }}
                  x-kubernetes-validations:
                    {{- include "ovenbird.rules.immutable" "chassisRef" | nindent 20 }}
                novaMetadata:
                  description: Nova's metadata API. When unset, the agent's own defaults apply.
                  type: object
                  properties:
                    host:
                      {{- include "ovenbird.schema.line" "Its name or address, as the nodes reach it." | nindent 22 }}
                    port:
                      {{- include "ovenbird.schema.port" "Its TCP port." | nindent 22 }}
                      default: 8775
                    protocol: {description: Whether it is reached over TLS., type: string, enum: [http, https], default: http}
                    sharedSecretRef:
                      {{- include "ovenbird.schema.secretKeyRef" (list "The secret that signs instance ids, which Nova must have too." "shared_secret") | nindent 22 }}
                    caBundleSecretRef:
                      {{- include "ovenbird.schema.secretKeyRef" (list "The authorities that vouch for it, with https." "ca.crt") | nindent 22 }}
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
                  {{- include "ovenbird.schema.resources" "The requests and limits of the agent, and of its init container." | nindent 18 }}
                messaging:
                  {{- include "ovenbird.schema.messaging" "The message bus, which the agent works without." | nindent 18 }}
                logging:
                  {{- include "ovenbird.schema.logging" "What the agent logs, and how." | nindent 18 }}
                extraConfig:
                  {{- include "ovenbird.schema.extraConfig" $refused | nindent 18 }}
                {{- include "ovenbird.fields.verticalAutoscaling" . | nindent 16 }}
                {{- include "ovenbird.fields.spec" . | nindent 16 }}
            status:
              description: What the operator last saw.
              type: object
              properties:
                {{- include "ovenbird.fields.status" . | nindent 16 }}
                installedImage: {description: "The image that runs, once every pod is ready on it.", type: string}
                desiredNumberScheduled: {description: How many nodes should run the agent., type: integer, format: int32}
                numberReady: {description: On how many it is ready., type: integer, format: int32}
{{- end }}
