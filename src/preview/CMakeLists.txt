file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ovenbird_library(preview SOURCES ${sources} PUBLIC ovenbird_inspect PRIVATE PkgConfig::yaml)
