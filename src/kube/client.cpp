#include "kube/client.hpp"

#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::kube {
namespace {

constexpr std::size_t kLargestResponse = 512 * kMebibyte;
constexpr std::size_t kLargestRefusal = std::size_t{64} * 1024;
constexpr int kAttempts = 4;

std::string refusal_message(const std::string& body) {
  try {
    return find_text(parse_object(body), {"message"});
  } catch (const Error&) {
    return quote(trim(body));
  }
}

// The status counts even where the body breaks off, as it can when the server hangs up after a 401.
Task<std::string> read_refusal(Transfer& transfer) {
  std::string body;
  try {
    while (body.size() < kLargestRefusal) {
      const std::string data = co_await transfer.read();
      if (data.empty()) break;
      body += data;
    }
  } catch (const Error& error) {
    co_return std::string(transfer.status() == kUnauthorized ? "Unauthorized" : error.what());
  }
  co_return refusal_message(body);
}

// The server may have acted before it failed, so only what is safe to repeat is repeated.
bool worth_retrying(const ApiError& error, const Request& request) {
  return error.status == kTooManyRequests || (error.status >= 500 && request.method != "POST");
}

json::object parse_reply(const std::string& body) {
  try {
    return parse_object(body, kDeepestJson);
  } catch (const Error& error) {
    fail("the API server's reply cannot be read: {}", error.what());
  }
}

}  // namespace

Client::Client(Loop& loop, Config config)
    : loop_(loop), config_(std::move(config)), credentials_(loop, config_), http_(loop, config_.server) {}

Task<> Client::stream(Request request, std::function<void(std::string_view)> consume,
                      std::weak_ptr<Transfer>* in_progress) {
  const Identity identity = co_await credentials_.current();
  if (!closed_because_.empty()) fail("{}: {}", config_.server.url, closed_because_);
  const auto owned = std::make_shared<Transfer>(http_, request, identity, config_.user.impersonation_headers);
  if (in_progress != nullptr) *in_progress = owned;
  Transfer& transfer = *owned;
  co_await transfer.start();
  const int status = transfer.status();
  if (status < 300) {
    if (status >= 200) consume({});
    for (;;) {
      const std::string data = co_await transfer.read();
      if (data.empty()) co_return;
      consume(data);
    }
  }
  const std::string refusal = co_await read_refusal(transfer);
  const Duration retry_after = transfer.retry_after();
  if (status == kUnauthorized) {
    credentials_.invalidate();
    // A renewed certificate is presented only on a new connection.
    if (!identity.certificate.empty()) http_.disconnect("the client certificate was refused");
  }
  throw ApiError(status, refusal, retry_after);
}

Task<std::string> Client::send(Request request) {
  Backoff backoff(200ms, 2s);
  for (int attempt = 1;; ++attempt) {
    std::string body;
    Duration delay{};
    try {
      co_await stream(request, [&](std::string_view data) {
        if (body.append(data).size() > kLargestResponse)
          fail("the API server's reply is larger than 512 MiB");
      });
      co_return body;
    } catch (const ApiError& error) {
      const bool stale_credentials = error.status == kUnauthorized && attempt == 1;
      if (attempt == kAttempts || !(stale_credentials || worth_retrying(error, request))) throw;
      if (!stale_credentials) delay = std::max(backoff.next(), error.retry_after);
    }
    co_await loop_.sleep(delay);
  }
}

Task<bool> Client::answers(Duration timeout) {
  const Request request{.path = "/version", .timeout = timeout};
  const std::function<void(std::string_view)> ignore = [](std::string_view) {};
  try {
    co_await stream(request, ignore);
  } catch (const Error& error) {
    co_return status_of(error) != 0;
  }
  co_return true;
}

Task<json::object> Client::get(std::string path) {
  const Request request{.path = std::move(path)};
  co_return parse_reply(co_await send(request));
}

Task<json::value> Client::find(std::string path) {
  try {
    co_return co_await get(std::move(path));
  } catch (const ApiError& error) {
    if (error.status != kNotFound) throw;
    co_return nullptr;
  }
}

Task<json::object> Client::write(const char* method, std::string path, const char* content_type,
                                 json::object body) {
  const Request request{method, std::move(path), json::serialize(body), content_type};
  co_return parse_reply(co_await send(request));
}

Task<json::object> Client::create(std::string collection, json::object object) {
  return write("POST", std::move(collection), "application/json", std::move(object));
}

Task<json::object> Client::replace(std::string path, json::object object) {
  return write("PUT", std::move(path), "application/json", std::move(object));
}

Task<json::object> Client::merge_patch(std::string path, json::object patch) {
  return write("PATCH", std::move(path), "application/merge-patch+json", std::move(patch));
}

Task<json::object> Client::apply(std::string path, json::object object, std::string_view manager) {
  return write("PATCH", std::move(path) + "?force=true&fieldManager=" + url_escape(manager),
               "application/apply-patch+yaml", std::move(object));
}

Task<bool> Client::remove(std::string path, std::string uid, std::string resource_version) {
  json::object preconditions{{"uid", uid}};
  if (!resource_version.empty()) preconditions["resourceVersion"] = resource_version;
  const json::object options{{"propagationPolicy", "Background"}, {"preconditions", preconditions}};
  try {
    co_await write("DELETE", std::move(path), "application/json", options);
  } catch (const ApiError& error) {
    if (error.status != kNotFound && error.status != kConflict) throw;
    co_return error.status == kNotFound;
  }
  co_return true;
}

void Client::close(std::string reason) {
  closed_because_ = std::move(reason);
  http_.disconnect(closed_because_);
}

}  // namespace ovenbird::kube
