ovenbird_library(host
  SOURCES announcer.cpp connection_table.cpp conntrack.cpp dns_message.cpp egress_links.cpp frames.cpp link_config.cpp
          monitor.cpp netlink.cpp nftables.cpp nftables_table.cpp nic_users.cpp openflow.cpp openflow_messages.cpp
          pod_link.cpp prober.cpp routing.cpp spare_nic.cpp sysctl.cpp
          takeover.cpp uplink.cpp uplink_record.cpp
  PUBLIC ovenbird_base
  PRIVATE PkgConfig::mnl PkgConfig::nftables resolv)
