ovenbird_library(operators
  SOURCES cache.cpp committer.cpp controller.cpp document.cpp drift.cpp health.cpp pass.cpp pods.cpp queue.cpp
          status.cpp workloads.cpp
  PUBLIC ovenbird_kube
  PRIVATE ZLIB::ZLIB)

add_subdirectory(ovn)
add_subdirectory(neutron)
