file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
ovenbird_library(network SOURCES ${sources} PUBLIC ovenbird_base ovenbird_host ovenbird_kube ovenbird_ovsdb)
