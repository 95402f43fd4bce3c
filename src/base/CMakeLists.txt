ovenbird_library(base
  SOURCES digest.cpp files.cpp health.cpp http_server.cpp ip.cpp json.cpp json_reader.cpp listener.cpp log.cpp
          loop.cpp metrics.cpp process.cpp stream.cpp symbol.cpp text.cpp timestamp.cpp
  PUBLIC Boost::json fmt::fmt Threads::Threads
  PRIVATE OpenSSL::Crypto PkgConfig::prometheus simdjson::simdjson spdlog::spdlog)
target_compile_definitions(ovenbird_base PRIVATE OVENBIRD_VERSION="${PROJECT_VERSION}")
