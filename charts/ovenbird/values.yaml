# The image of every container. Build it from images/Containerfile, and push it where your nodes can pull it.
image:
  repository: localhost/ovenbird
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets for a private registry.
  pullSecrets: []

podNetwork:
  # false installs only the operators, on a cluster that has another pod network. Of the values outside their own
  # blocks, they use image, datapath, logLevel, logFormat, monitoring and clustersNamespace.
  enabled: true
  # true takes the pod network off every node, and cuts off their pods. It is the step before `helm uninstall`.
  uninstall: false

# The next three are read from the cluster when they are empty. `helm template`, and tools such as Argo CD that use it,
# cannot read the cluster: there, set apiServer and clusterSubnets.

# The API server's own URL, such as https://192.0.2.1:6443. Its Service does not work until Ovenbird does. When empty,
# the first of: the server in the ConfigMap kube-public/cluster-info, kubeadm's controlPlaneEndpoint, and the address
# in the EndpointSlice default/kubernetes if it has only one.
apiServer: ""

# Pod ranges, each with the length of a node's part, such as 10.244.0.0/16/24. Add an IPv6 range for dual stack; the
# first is the primary family. When empty, the first of: the ranges that the release already runs with, kubeadm's
# podSubnet, and 10.244.0.0/16/24. Of podSubnet a node gets a /24 or a /64. If the whole range is no larger than that,
# it gets a quarter in IPv4 and a 256th in IPv6.
clusterSubnets: []
# Service ranges, besides the ServiceCIDRs that the agents watch. Kubernetes has none of those before 1.33: there, empty
# means kubeadm's serviceSubnet, or else 10.96.0.0/12.
serviceCIDRs: []

# The pods' MTU. With 0 or null, each node takes that of the link that carries its tunnels, less 100. Set it where nodes
# differ: at most the smallest such link's, less 58 bytes on an IPv4 underlay or 78 on an IPv6 one. IPv6 needs 1280.
mtu: 0
# The tunnels' UDP port.
encapPort: 6081
# Open vSwitch's datapath. "userspace" is much slower, and is for kernels without the openvswitch and geneve modules.
datapath: kernel

gateway:
  # routed: the uplink is left as it is, and pods reach the outside through the host's routes and firewall.
  # shared: the uplink goes in an Open vSwitch bridge, and pods reach the outside through OVN.
  # local: the uplink goes in such a bridge, and pods reach the outside through the host.
  mode: routed
  # The uplink. When empty, the link with the node's InternalIP; in shared and local mode, that with the default route.
  interface: ""
  # In shared and local mode, the uplink's routers, one for each family. When empty, those of the default routes.
  nextHops: []
  # When not 0, the uplink is the device for this VLAN on top of `interface`.
  vlanID: 0

# Ranges that never leave the cluster. Change one only where it overlaps a network that pods must reach.
internalSubnets:
  join: {v4: 100.64.0.0/16, v6: "fd98::/64"}
  transit: {v4: 100.88.0.0/16, v6: "fd97::/64"}
  masquerade: {v4: 169.254.169.0/29, v6: "fd69::/125"}

egressIP:
  # How long a node may be silent before its egress IPs move, from 0.1 to 60. With 0 they move only when it is not Ready.
  timeoutSeconds: 1
  # Nodes probe each other on this TCP port. Nothing listens there, but a firewall must not drop it.
  probePort: 9107

policy:
  # Installs the CRDs of the cluster policies, EgressFirewall and EgressQoS, except those that the cluster has from
  # elsewhere. `helm template` cannot see the cluster: there, set it to false if something else installs them.
  installCRDs: true
  # If a namespace of this name exists, a NetworkPolicy that selects it as a peer selects the nodes. Empty for none.
  hostNetworkNamespace: ovn-host-network
  # How many lines a second each rule may log, under the annotation k8s.ovn.org/acl-logging.
  aclLoggingRateLimit: 20
  # Whose answers count for rules with DNS names. When empty, the ClusterIPs of kube-system's Services on UDP port 53.
  clusterDNS: []

networks:
  # Installs the CRDs of secondary networks, except those that the cluster has from elsewhere, such as Multus. As with
  # policy.installCRDs, `helm template` cannot see those.
  installCRDs: true
  # Lets everyone who has Kubernetes's role edit or admin in a namespace write its UserDefinedNetworks, NeutronNetworks,
  # IPAMClaims and MultiNetworkPolicies.
  aggregateToEdit: true
  # The physical networks of localnet networks, each with a NIC that no node uses for anything else, such as
  # {office: eth1}. The agents put it into a bridge. An empty NIC stands for no entry.
  physical: {}

flows:
  # Each agent keeps a bounded history of dropped packets, for `ovenbird flows` and the metric ovenbird_drops_total.
  recordDrops: true
  # And one of allowed connections, from a look at the connection table every 10 s. Without it, `flows` and `preview`
  # know only the connections that are in the table now.
  recordAllowed: false
  # Lets everyone who has Kubernetes's role edit or admin in a namespace see its flows.
  aggregateToEdit: true

cni:
  # Where the container runtime looks for plugins and for their configuration.
  binDir: /opt/cni/bin
  confDir: /etc/cni/net.d
  # How long a pod may wait for its network before the runtime is told to try again.
  timeoutSeconds: 30

# debug, info, warning or error.
logLevel: info
# text or json. The logs of OVN and Open vSwitch are always text.
logFormat: text
# The address on which /metrics and the probes are served. Use 0.0.0.0 to scrape from elsewhere.
metricsAddress: 127.0.0.1

monitoring:
  # Adds a PodMonitor and the rules of files/alerts.yaml, for the Prometheus Operator, and files/dashboard.json in a
  # ConfigMap that Grafana's sidecar finds. It needs another metricsAddress.
  enabled: false
  # For the first two, where your Prometheus selects by labels.
  labels: {}

flowControl:
  # API Priority and Fairness. It gives the agents a priority level of their own, so that they and other service
  # accounts cannot starve each other, and sends the cluster manager's Lease requests to the level leader-election.
  enabled: true

# Which nodes get the pod network.
nodeSelector:
  kubernetes.io/os: linux

ovs:
  # true runs Open vSwitch in a DaemonSet. false uses the host's, through /run/openvswitch.
  enabled: true
  # A restart pauses the node's traffic, so by default each pod is replaced only when you delete it. With
  # RollingUpdate, each new pod starts beside the old one, and the pause is shortest.
  updateStrategy:
    type: OnDelete
  # Keep these as wide as node.tolerations: an agent cannot work without Open vSwitch.
  tolerations:
    - operator: Exists
  priorityClassName: system-node-critical
  podAnnotations: {}
  resources:
    requests: {cpu: 50m, memory: 64Mi}

node:
  metricsPort: 9410
  # Where load balancers ask for /healthz and /livez, as they would ask kube-proxy. 0 turns it off.
  healthzPort: 10256
  # More flags for `ovenbird node`.
  extraArgs: []
  # Lets each agent change only the network annotations of its own Node and of that node's pods.
  admissionPolicy: true
  updateStrategy:
    type: RollingUpdate
  # A node whose taints are not tolerated gets no pod network. The pods of podNetwork.uninstall take these three too.
  tolerations:
    - operator: Exists
  priorityClassName: system-node-critical
  podAnnotations: {}
  # The agent's.
  resources:
    requests: {cpu: 20m, memory: 32Mi}
  # Those of each of the four OVN daemons beside it.
  ovnResources:
    requests: {cpu: 10m, memory: 32Mi}

clusterManager:
  # One leads, and the others stand by on other nodes. Egress IPs need a second to leave the leader's node quickly.
  # When null, the leader keeps two, or one on a cluster of one node.
  replicas: null
  metricsPort: 9411
  # More flags for `ovenbird cluster-manager`.
  extraArgs: []
  nodeSelector:
    kubernetes.io/os: linux
  # A list of your own replaces this one. Keep the first two, since no node is ready before the manager has run.
  tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists}
    - {key: node.kubernetes.io/network-unavailable, operator: Exists}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
    - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
    - {key: node-role.kubernetes.io/control-plane, operator: Exists}
    - {key: CriticalAddonsOnly, operator: Exists}
  priorityClassName: system-cluster-critical
  podAnnotations: {}
  resources:
    requests: {cpu: 10m, memory: 16Mi}

# Where the operators look for the Secrets that register target clusters. Empty turns target clusters off.
clustersNamespace: c5c3-clusters

ovnOperator:
  # Installs the kinds OVNCentral and OVNChassis, and the operator that runs them.
  enabled: false
  # One leads, and the others stand by.
  replicas: 1
  # Full references to the images for resources that name none: one with OVN and Open vSwitch, and one with rclone for
  # uploading backups. When empty, the chart's own image, which has all three. A resource never follows ovnImage to an
  # older OVN.
  ovnImage: ""
  backupImage: ""
  # true says that a node which becomes a chassis has the Open vSwitch of Ovenbird's pod network. When null, it follows
  # podNetwork.enabled. A node that is a chassis already keeps the switch that it has.
  sharedSwitch: null
  # More flags for `ovenbird ovn-operator`.
  extraArgs: []
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  priorityClassName: ""
  podAnnotations: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}

neutronOperator:
  # Installs the kinds Neutron and NeutronMetadataAgent, and the operator that runs them. They refer to an OVNCentral
  # and an OVNChassis, whose kinds come with ovnOperator.enabled.
  enabled: false
  # One leads, and the others stand by.
  replicas: 1
  # The Neutron in which NeutronNetworks make their ports, as NAMESPACE/NAME, or as a namespace that has only one. It
  # receives tenants' credentials, so only administrators may be able to write there. Empty turns NeutronNetworks off.
  podPortsFrom: openstack
  # More flags for `ovenbird neutron-operator`.
  extraArgs: []
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  priorityClassName: ""
  podAnnotations: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
