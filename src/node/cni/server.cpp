#include "node/cni/server.hpp"

#include "node/cni/handler.hpp"

namespace ovenbird::node {
namespace {

constexpr auto kRequestTimeout = 10s;

void count(const cni::Request& request, bool succeeded, Deadline start) {
  constexpr std::array kVerbs = {"ADD", "DEL", "CHECK", "GC", "STATUS"};
  const char* command = kVerbs.at(static_cast<std::size_t>(request.verb));
  Timing("ovenbird_cni_request_seconds", "CNI calls, from start to end.", {{"command", command}})
      .since(start);
  Counter("ovenbird_cni_requests_total", "CNI calls that reached the agent.",
          {{"command", command}, {"result", succeeded ? "ok" : "error"}})
      .increment();
}

}  // namespace

CniServer::CniServer(Loop& loop, const std::string& path, CniHandler& handler)
    : loop_(loop), listener_(loop, path), handler_(handler) {
  loop.spawn(accept());
}

Task<> CniServer::accept() {
  for (;;) {
    Stream stream = co_await listener_.accept();
    loop_.spawn(serve(std::move(stream)));
  }
}

Task<> CniServer::serve(Stream stream) {
  try {
    stream.close_at(after(kRequestTimeout));
    Fd pod_namespace = co_await stream.read_descriptor();
    std::string message;
    for (;;) {
      const std::string_view bytes = co_await stream.read();
      if (bytes.empty()) break;
      if (message.append(bytes).size() > 2 * cni::kLargestConfig) fail("the request is too large");
    }
    stream.close_at(kNever);
    std::string reply = co_await answer(std::move(message), std::move(pod_namespace));
    stream.close_at(after(kRequestTimeout));
    co_await stream.write(std::move(reply));
  } catch (const Error& error) {
    log::warning("a CNI call broke off: {}", error.what());
  }
}

Task<std::string> CniServer::answer(std::string message, Fd pod_namespace) {
  const Deadline start = Clock::now();
  json::object envelope;
  cni::Request request;
  json::object reply;
  try {
    envelope = parse_object(message);
    request = cni::parse_request(envelope);
    reply = co_await handler_.handle(request, pod_namespace);
  } catch (const Error& error) {
    const auto* failure = dynamic_cast<const cni::Failure*>(&error);
    reply = cni::error_reply(envelope, failure != nullptr ? failure->code : cni::Code::failed, error.what());
    if (request.verb == cni::Verb::add)
      log::warning("pod {}/{} got no network: {}", request.pod_namespace, request.pod_name, error.what());
  }
  count(request, !reply.contains("code"), start);
  co_return json::serialize(reply);
}

}  // namespace ovenbird::node
