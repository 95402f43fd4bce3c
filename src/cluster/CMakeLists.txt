file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
ovenbird_library(cluster SOURCES ${sources} PUBLIC ovenbird_network)
