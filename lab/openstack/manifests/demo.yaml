apiVersion: ovenbird.io/v1alpha1
kind: NeutronNetwork
metadata: {name: backend, namespace: lab-demo}
spec:
  network: lab-demo
  securityGroups: [default]
  credentialsSecretRef: {name: cloud}
---
apiVersion: v1
kind: Pod
metadata:
  name: beside
  namespace: lab-demo
  annotations: {k8s.v1.cni.cncf.io/networks: backend}
spec:
  nodeName: $node
  serviceAccountName: demo
  terminationGracePeriodSeconds: 1
  containers: [{name: shell, image: "localhost/busybox:lab", command: [sleep, infinity]}]
