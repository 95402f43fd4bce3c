set(pure decisions.cpp log_text.cpp replies.cpp report.cpp)
ovenbird_library(raft_member SOURCES ${pure} PUBLIC ovenbird_operators)

# An init container copies this into the pod, whose image may be anyone's. So it is static, and compiles the
# little that it needs of the other folders itself.
set(own ${pure} database_file.cpp main.cpp server.cpp supervisor.cpp)
set(borrowed base/files.cpp base/http_server.cpp base/ip.cpp base/json.cpp base/listener.cpp base/loop.cpp
             base/process.cpp base/text.cpp base/timestamp.cpp cni/boost_json.cpp operators/kit/document.cpp)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(ovenbird-member ${borrowed} ${own})
target_include_directories(ovenbird-member PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ovenbird-member PRIVATE Boost::headers fmt::fmt-header-only Threads::Threads)
target_compile_definitions(ovenbird-member PRIVATE OVENBIRD_VERSION="${PROJECT_VERSION}")
target_compile_options(ovenbird-member PRIVATE -ffunction-sections -fdata-sections)
target_link_options(ovenbird-member PRIVATE -Wl,--gc-sections)
if(NOT OVENBIRD_SANITIZE)
  target_compile_options(ovenbird-member PRIVATE -Os)
  target_link_options(ovenbird-member PRIVATE -static)
endif()

# Databases restart for a new release of Ovenbird only if this has changed.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
set(hashes "")
foreach(source ${sources})
  file(SHA256 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
string(SHA256 revision ${hashes})
target_compile_definitions(ovenbird_raft_member INTERFACE OVENBIRD_MEMBER_REVISION="${revision}")
