add_executable(watch-floor watch_floor.cpp)
target_link_libraries(watch-floor PRIVATE CURL::libcurl simdjson::simdjson)

add_executable(port-times port_times.cpp)
target_link_libraries(port-times PRIVATE ovenbird_inspect PkgConfig::mnl)

# It also runs in the lab's virtual machines, so it is small and needs no library of ours.
add_executable(tcp-rate tcp_rate.cpp)
target_link_libraries(tcp-rate PRIVATE Boost::headers)
target_link_options(tcp-rate PRIVATE -s)
