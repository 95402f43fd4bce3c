# Where the operators may create children. Give the same list in the Secret that registers this cluster.
namespaces: []
# Those of them where an OVNChassis or a NeutronMetadataAgent may run. Only there may the operators write DaemonSets,
# whose pods are privileged. That amounts to root on every node.
privilegedNamespaces: []
# true creates those of the namespaces that do not exist, with the Pod Security level privileged or else baseline. They
# stay when the release is uninstalled. A namespace that exists is left as it is, so give it a level yourself. Set false
# with `helm template`, which cannot see what exists.
createNamespaces: true
