ovenbird_library(cluster
  SOURCES allocator.cpp egress_assigner.cpp egress_plan.cpp failover_damping.cpp ignored_kinds.cpp manager.cpp
          node_controller.cpp policy_status.cpp policy_status_writer.cpp reachability.cpp
  PUBLIC ovenbird_network)
