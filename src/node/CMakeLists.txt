file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
ovenbird_library(node SOURCES ${sources} PUBLIC ovenbird_cni ovenbird_network)
