#pragma once

#include "base/http_server.hpp"

namespace ovenbird {

// Serves /healthz, /readyz and /metrics. `not_ready` gives the reason why the process is not ready, or
// nothing.
HttpServer::Handler health_handler(std::function<std::string()> not_ready);

}  // namespace ovenbird
