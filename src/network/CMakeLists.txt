ovenbird_library(network
  SOURCES address_book.cpp annotations.cpp bridge.cpp config.cpp endpoints.cpp firewall.cpp host_links.cpp load_balancers.cpp
          peers.cpp pods.cpp services.cpp topology.cpp views.cpp vswitch.cpp zone.cpp
  PUBLIC ovenbird_base ovenbird_host ovenbird_kube ovenbird_ovsdb)
