ovenbird_library(node
  SOURCES agent.cpp attachments.cpp barrier.cpp cni_install.cpp cni_result.cpp cni_server.cpp egress_fence.cpp
          flow_sweeper.cpp health_checks.cpp host_keeper.cpp preflight.cpp reconciler.cpp sandbox_files.cpp
  PUBLIC ovenbird_cni ovenbird_network)
