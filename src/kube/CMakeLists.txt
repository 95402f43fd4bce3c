ovenbird_library(kube
  SOURCES client.cpp credentials.cpp events.cpp http.cpp inquiries.cpp kubeconfig.cpp leader.cpp lease.cpp
          object.cpp selector.cpp watch.cpp watch_decoder.cpp write.cpp writer.cpp
  PUBLIC ovenbird_base
  PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::yaml)
