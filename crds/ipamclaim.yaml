# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ipamclaims.k8s.cni.cncf.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: k8s.cni.cncf.io
  scope: Namespaced
  names:
    kind: IPAMClaim
    listKind: IPAMClaimList
    plural: ipamclaims
    singular: ipamclaim
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: IPs, type: string, jsonPath: .status.ips}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Keeps addresses on a secondary network from one pod to the next.
          type: object
          properties:
            spec:
              type: object
              required: [network, interface]
              properties:
                network: {type: string, description: "The network's name, or that of its definition."}
                interface: {type: string, description: The interface's name in the pod.}
            status:
              type: object
              properties:
                ips: {type: array, items: {type: string}}
                ownerPod:
                  type: object
                  properties:
                    name: {type: string}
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
