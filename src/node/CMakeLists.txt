ovenbird_library(node
  SOURCES agent.cpp answerer.cpp attachments.cpp backlog.cpp barrier.cpp cni_install.cpp cni_result.cpp cni_server.cpp
          connection_limiter.cpp conntrack_flusher.cpp departures.cpp egress_fence.cpp egress_keeper.cpp gateway.cpp health_checks.cpp host_audit.cpp
          host_keeper.cpp name_reuse.cpp preflight.cpp reconciler.cpp removal.cpp sandbox_files.cpp uplink_keeper.cpp vswitch_tool.cpp
  PUBLIC ovenbird_cni ovenbird_network)
