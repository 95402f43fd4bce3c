ovenbird_library(kube
  SOURCES annotator.cpp client.cpp credentials.cpp events.cpp http.cpp kubeconfig.cpp leader.cpp lease.cpp
          object.cpp selector.cpp watch.cpp watch_decoder.cpp
  PUBLIC ovenbird_base
  PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::yaml)
