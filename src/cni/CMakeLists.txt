ovenbird_library(cni SOURCES protocol.cpp PUBLIC ovenbird_base)

# The runtime starts this on the host, where none of the image's libraries are. So it is static, and compiles
# the little that it needs of the other folders itself.
add_executable(ovenbird-cni shim.cpp protocol.cpp ../base/files.cpp ../base/json.cpp ../base/text.cpp boost_json.cpp)
target_include_directories(ovenbird-cni PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ovenbird-cni PRIVATE Boost::headers fmt::fmt-header-only)
if(NOT OVENBIRD_SANITIZE)
  target_compile_options(ovenbird-cni PRIVATE -Os -ffunction-sections -fdata-sections)
  target_link_options(ovenbird-cni PRIVATE -static -Wl,--gc-sections)
endif()
