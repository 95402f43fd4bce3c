ovenbird_library(network
  SOURCES acls.cpp address_book.cpp annotations.cpp bridge.cpp config.cpp egress.cpp egress_firewall.cpp egress_routes.cpp
          endpoints.cpp firewall.cpp guard_views.cpp guards.cpp host_links.cpp load_balancers.cpp matches.cpp
          node_view.cpp peer_counts.cpp peer_sets.cpp peers.cpp pod_views.cpp pods.cpp policy.cpp policy_cost.cpp policy_limits.cpp
          policy_view.cpp ranges.cpp remote_addresses.cpp service_budget.cpp service_plan.cpp service_ranges.cpp
          service_views.cpp services.cpp topology.cpp udp_paths.cpp vswitch.cpp zone.cpp
  PUBLIC ovenbird_base ovenbird_host ovenbird_kube ovenbird_ovsdb)
