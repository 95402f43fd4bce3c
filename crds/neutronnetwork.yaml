# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: neutronnetworks.ovenbird.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: ovenbird.io
  scope: Namespaced
  names:
    kind: NeutronNetwork
    listKind: NeutronNetworkList
    plural: neutronnetworks
    singular: neutronnetwork
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Network, type: string, jsonPath: .spec.network}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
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
