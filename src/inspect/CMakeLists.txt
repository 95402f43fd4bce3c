ovenbird_library(inspect
  SOURCES advice.cpp drawing.cpp egress_problems.cpp ends.cpp nearest_rule.cpp page.cpp path.cpp places.cpp session.cpp
          network_status.cpp secondary_ends.cpp secondary_ports.cpp status.cpp terminal.cpp trace.cpp
          check/cases.cpp check/check.cpp check/fixtures.cpp check/network_cases.cpp check/policy_cases.cpp check/probe.cpp
          check/probe_sockets.cpp check/report.cpp
          flows/flow_page.cpp flows/flow_query.cpp flows/flow_text.cpp flows/flows.cpp
          on_node/answer.cpp on_node/causes.cpp on_node/daemons.cpp on_node/flow_text.cpp on_node/host_walk.cpp
          on_node/interference.cpp on_node/leg.cpp on_node/neutron_causes.cpp on_node/node_databases.cpp on_node/ruleset.cpp on_node/switch_walk.cpp
  PUBLIC ovenbird_cluster ovenbird_network ovenbird_operators)
ovenbird_embed(ovenbird_inspect page.css flows/flow_page.js)
# These commands wait for others nearly all the time, and this way they compile in half of it.
target_compile_options(ovenbird_inspect PRIVATE -Og)
