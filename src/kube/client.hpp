#pragma once

#include <functional>
#include <string>

#include "base/json.hpp"
#include "kube/api_error.hpp"
#include "kube/credentials.hpp"
#include "kube/http.hpp"

namespace ovenbird::kube {

// Requests to the API server. A refusal is an ApiError, and a server out of reach is an Error.
class Client {
 public:
  Client(Loop& loop, Config config);

  Loop& loop() { return loop_; }
  const Config& config() const { return config_; }

  // Hands the body of a successful response to `consume` as it arrives. The first piece is empty, and
  // says that the server has accepted the request. `in_progress` lets the caller cancel it.
  Task<> stream(Request request, std::function<void(std::string_view)> consume,
                std::weak_ptr<Transfer>* in_progress = nullptr);

  // The whole body. Waits and tries again, a few times, where the server says that it is busy.
  Task<std::string> send(Request request);

  // Whether the server gives any answer at all.
  Task<bool> answers(Duration timeout);

  Task<json::object> get(std::string path);
  Task<json::value> find(std::string path);  // Null if there is no such object or kind.
  Task<json::object> create(std::string collection, json::object object);
  Task<json::object> replace(std::string path, json::object object);
  // A uid or resourceVersion in the patch's metadata is a precondition.
  Task<json::object> merge_patch(std::string path, json::object patch);
  // Server-side apply. Takes over fields that another manager holds.
  Task<json::object> apply(std::string path, json::object object, std::string_view manager);
  // Deletes the object with that uid, and in the background what it owns. One that is gone is no error. False
  // if the object has another uid now, or another resourceVersion than one that is given.
  Task<bool> remove(std::string path, std::string uid, std::string resource_version = {});

  // Fails the requests in progress, and all later ones.
  void close(std::string reason);

 private:
  Task<json::object> write(const char* method, std::string path, const char* content_type, json::object body);

  Loop& loop_;
  Config config_;
  Credentials credentials_;
  Http http_;
  std::string closed_because_;
};

}  // namespace ovenbird::kube
