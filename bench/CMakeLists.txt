add_executable(watch-floor watch_floor.cpp)
target_link_libraries(watch-floor PRIVATE CURL::libcurl simdjson::simdjson)

add_executable(port-times port_times.cpp)
target_link_libraries(port-times PRIVATE ovenbird_inspect PkgConfig::mnl)
