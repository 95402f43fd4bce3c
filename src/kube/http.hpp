#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/loop.hpp"
#include "kube/config.hpp"
#include "kube/credentials.hpp"

namespace ovenbird::kube {

struct Request {
  std::string method = "GET";
  std::string path;
  std::string body;
  std::string content_type = "application/json";
  // How long the server may stay silent.
  Duration timeout = 30s;
};

// The connections to one server: libcurl's multi interface, on the loop.
class Http {
 public:
  Http(Loop& loop, Server server);
  ~Http();

  // Fails every transfer and closes every connection.
  void disconnect(const std::string& reason);

 private:
  friend class Transfer;
  struct State;
  std::shared_ptr<State> state_;
};

// One request and its response, which arrives in pieces. Destroying it abandons the request.
class Transfer {
 public:
  Transfer(Http& http, const Request& request, const Identity& identity,
           const std::vector<std::string>& headers);
  ~Transfer();

  // Until the server has answered, or the request has failed, which read() then reports.
  Task<> start();

  // What has arrived since the last call, or nothing at the end of the response. A lost connection is an
  // Error, and so is a server that stays silent for longer than the request's patience.
  Task<std::string> read();

  // Ends the request, so that start() and read() fail.
  void cancel();

  // These are known once start() has returned.
  int status() const;
  Duration retry_after() const;
  std::string header(const char* name) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace ovenbird::kube
