ovenbird_library(neutron_operator
  SOURCES agent.cpp common_options.cpp config.cpp credentials.cpp database.cpp exposure.cpp ini.cpp neutron.cpp
          processes.cpp release.cpp spec.cpp
          pod_ports/clouds_file.cpp pod_ports/openstack_client.cpp pod_ports/pod_port.cpp pod_ports/pod_ports.cpp
          pod_ports/port_api.cpp
  PUBLIC ovenbird_network ovenbird_ovn_api
  PRIVATE PkgConfig::yaml)
ovenbird_embed(ovenbird_neutron_operator scripts/agent-is-ready.sh scripts/shared_switch_agent.py
               scripts/wait-for-chassis.sh)
