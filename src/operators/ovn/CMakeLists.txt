ovenbird_library(ovn_operator
  SOURCES authority.cpp backup.cpp central.cpp chassis.cpp chassis_nodes.cpp chassis_pods.cpp databases.cpp
          operator.cpp services.cpp tls.cpp
  PUBLIC ovenbird_operators
  PRIVATE OpenSSL::Crypto)
ovenbird_embed(ovenbird_ovn_operator scripts/backup.sh scripts/bucket.sh scripts/maintain.sh scripts/member.sh
               scripts/member-files.sh scripts/node.sh scripts/run-relay.sh scripts/server.sh)
