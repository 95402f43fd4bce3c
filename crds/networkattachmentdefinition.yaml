# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: network-attachment-definitions.k8s.cni.cncf.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: k8s.cni.cncf.io
  scope: Namespaced
  names:
    kind: NetworkAttachmentDefinition
    listKind: NetworkAttachmentDefinitionList
    plural: network-attachment-definitions
    singular: network-attachment-definition
    shortNames: [net-attach-def, nad]
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: A network that pods of its namespace may name in the annotation k8s.v1.cni.cncf.io/networks.
          type: object
          properties:
            spec:
              type: object
              properties:
                config: {type: string, description: A CNI configuration in JSON.}
