ovenbird_library(operators
  SOURCES authority.cpp autoscaling.cpp cache.cpp cached_object.cpp cluster_reader.cpp clusters.cpp committer.cpp
          config_maps.cpp controller.cpp document.cpp drift.cpp finalizers.cpp objects.cpp operator.cpp owner.cpp
          pass.cpp pods.cpp poll.cpp queue.cpp spec.cpp status.cpp takeover.cpp webhook.cpp https_server.cpp
          workloads.cpp
  PUBLIC ovenbird_kube
  PRIVATE OpenSSL::Crypto OpenSSL::SSL ZLIB::ZLIB)
# It takes longer to compile than any batch, and seldom changes.
set_source_files_properties(https_server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
