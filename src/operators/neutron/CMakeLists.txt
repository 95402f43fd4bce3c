ovenbird_library(neutron_operator
  SOURCES agent.cpp config.cpp config_maps.cpp credentials.cpp database.cpp exposure.cpp ini.cpp neutron.cpp
          processes.cpp release.cpp
  PUBLIC ovenbird_operators)
ovenbird_embed(ovenbird_neutron_operator scripts/shared_switch_agent.py scripts/wait-for-chassis.sh)
