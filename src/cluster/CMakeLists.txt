ovenbird_library(cluster
  SOURCES allocator.cpp egress_assigner.cpp egress_plan.cpp failover_damping.cpp manager.cpp node_controller.cpp reachability.cpp
  PUBLIC ovenbird_network)
