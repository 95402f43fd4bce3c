ovenbird_library(neutron_operator
  SOURCES agent.cpp common_options.cpp config.cpp credentials.cpp database.cpp exposure.cpp ini.cpp neutron.cpp
          processes.cpp release.cpp spec.cpp
  PUBLIC ovenbird_ovn_api)
ovenbird_embed(ovenbird_neutron_operator scripts/agent-is-ready.sh scripts/shared_switch_agent.py
               scripts/wait-for-chassis.sh)
