add_subdirectory(api)
add_subdirectory(member)

ovenbird_library(ovn_operator
  SOURCES backup.cpp central.cpp chassis.cpp chassis_nodes.cpp chassis_pods.cpp claims.cpp databases.cpp
          image.cpp member_pod.cpp members.cpp operator.cpp services.cpp tls.cpp
  PUBLIC ovenbird_ovn_api
  PRIVATE ovenbird_raft_member)
ovenbird_embed(ovenbird_ovn_operator scripts/backup.sh scripts/bucket.sh scripts/maintain.sh scripts/node.sh
               scripts/node-switch.sh scripts/node-controller.sh scripts/run-relay.sh)
