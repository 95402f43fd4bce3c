# Where the operators may create children. Give the same list in the Secret that registers this cluster.
namespaces: []
# Those of them where an OVNChassis or a NeutronMetadataAgent may run. Only there may the operators write DaemonSets,
# whose pods are privileged. That amounts to root on every node.
privilegedNamespaces: []
# true creates the namespaces, with the Pod Security level that their pods need: privileged, or else baseline. They
# stay when the release is uninstalled. With false, label them yourself.
createNamespaces: true
