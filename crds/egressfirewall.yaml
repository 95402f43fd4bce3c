# Generated from the chart by `./dev lint --fix helm`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: egressfirewalls.k8s.ovn.org
  annotations:
    # Deleting it would delete every firewall.
    helm.sh/resource-policy: keep
spec:
  group: k8s.ovn.org
  scope: Namespaced
  names: {kind: EgressFirewall, listKind: EgressFirewallList, plural: egressfirewalls, singular: egressfirewall}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: EgressFirewall Status, type: string, jsonPath: .status.status}
      schema:
        openAPIV3Schema:
          description: What the pods of a namespace may connect to, other than pods.
          type: object
          required: [spec]
          x-kubernetes-validations:
            - {rule: "self.metadata.name == 'default'", message: its name has to be default}
          properties:
            spec:
              type: object
              required: [egress]
              properties:
                egress:
                  description: The first rule that matches decides. What none matches is allowed.
                  type: array
                  items:
                    type: object
                    required: [type, to]
                    properties:
                      type: {type: string, enum: [Allow, Deny]}
                      to:
                        type: object
                        minProperties: 1
                        maxProperties: 1
                        properties:
                          cidrSelector: {type: string}
                          dnsName:
                            description: A leading "*." stands for exactly one label.
                            type: string
                            pattern: '^(\*\.)?[-\w]+(\.[-\w]+)*\.?$'
                          nodeSelector:
                            type: object
                            x-kubernetes-map-type: atomic
                            properties:
                              matchLabels: {type: object, maxProperties: 256, additionalProperties: {type: string}}
                              matchExpressions:
                                type: array
                                maxItems: 256
                                items:
                                  type: object
                                  required: [key, operator]
                                  properties:
                                    key: {type: string}
                                    operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                    values: {type: array, items: {type: string}}
                      ports:
                        description: Without this, the rule is for all of IP.
                        type: array
                        items:
                          type: object
                          required: [protocol, port]
                          properties:
                            protocol: {type: string, enum: [TCP, UDP, SCTP]}
                            port: {type: integer, format: int32, minimum: 1, maximum: 65535}
            status:
              type: object
              properties:
                status: {type: string}
                messages:
                  description: What has failed, and on which nodes.
                  type: array
                  x-kubernetes-list-type: set
                  items: {type: string}
