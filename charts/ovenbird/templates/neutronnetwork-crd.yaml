{{- if include "ovenbird.podNetwork" . }}
{{ include "ovenbird.network.crd" (dict "group" "ovenbird.io" "version" "v1alpha1" "kind" "NeutronNetwork" "plural" "neutronnetworks") }}
      {{- include "ovenbird.network.status" (list
            "{name: Network, type: string, jsonPath: .spec.network}"
            `{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}`
            `{name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}`) | nindent 6 }}
      schema:
        openAPIV3Schema:
          description: A Neutron network on which pods of its namespace may have ports. A change holds for new pods.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [network, credentialsSecretRef]
              properties:
                network: {type: string, minLength: 1, maxLength: 255, description: A name or an id.}
                securityGroups:
                  description: Names or ids. Without this, Neutron chooses the project's default group.
                  type: array
                  maxItems: 32
                  items: {type: string, minLength: 1, maxLength: 255}
                credentialsSecretRef:
                  description: A Secret of this namespace with a clouds.yaml. Its URLs are not used.
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'}
                    key: {type: string, maxLength: 253, description: "By default clouds.yaml, or the Secret's only key."}
                    cloud: {type: string, maxLength: 253, description: Needed if the file has several.}
            {{- include "ovenbird.network.conditions" . | nindent 12 }}
{{- end }}
