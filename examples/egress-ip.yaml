# Pods labelled app=web in namespaces labelled env=prod reach the outside from these addresses, which are on the
# lab's network. First let some nodes hold them:
#   kubectl label node ovn-worker ovn-worker2 k8s.ovn.org/egress-assignable=
apiVersion: k8s.ovn.org/v1
kind: EgressIP
metadata:
  name: prod-web
spec:
  egressIPs:
    - 172.19.0.50
    - 172.19.0.51
  namespaceSelector:
    matchLabels:
      env: prod
  podSelector:
    matchLabels:
      app: web
