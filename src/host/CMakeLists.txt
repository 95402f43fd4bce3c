ovenbird_library(host
  SOURCES affinity_flows.cpp bridge_flows.cpp conntrack.cpp link_config.cpp monitor.cpp netlink.cpp nftables.cpp
          openflow.cpp pod_link.cpp routing.cpp sysctl.cpp uplink.cpp
  PUBLIC ovenbird_base
  PRIVATE PkgConfig::mnl PkgConfig::nftables)
