#include "operators/ovn/services.hpp"

#include "base/transport.hpp"
#include "operators/kit/workloads.hpp"

namespace ovenbird::operators::ovn {

std::int64_t node_port_of(const Document& service) {
  const std::vector<Document> ports = service["spec"]["ports"].items();
  return ports.empty() ? 0 : ports[0]["nodePort"].number();
}

namespace {

// When a range of ports shifts, a Service may want one that its sibling has yet to give up.
bool is_held_by_sibling(Pass& pass, const Listener& listener) {
  return std::ranges::any_of(pass.children(kServices), [&](const Document& other) {
    return other.name() != listener.name && node_port_of(other) == listener.node_port;
  });
}

}  // namespace

std::string expose(Pass& pass, const Listener& listener) {
  const Document live = pass.child(kServices, listener.name);
  const bool on_nodes = listener.node_port != 0 && !is_held_by_sibling(pass, listener);
  json::object port{
      {"name", "client"}, {"port", listener.port}, {"targetPort", listener.port}, {"protocol", "TCP"}};
  if (on_nodes) port["nodePort"] = listener.node_port;
  json::object spec{{"type", on_nodes ? "NodePort" : "ClusterIP"}, {"selector", listener.selector}};
  array_at(spec, "ports").push_back(std::move(port));

  std::string address = live["spec"]["clusterIP"].text();
  const std::string last_word = pass.resource().message_of(listener.condition);
  const bool is_taken =
      last_word.starts_with("Service " + listener.name + ":") && last_word.contains("spec.clusterIPs");
  if (!live && !is_taken && listener.published.starts_with("ssl:")) {
    if (const auto before = SocketAddress::parse(listener.published.substr(4)))
      address = before->address.str();
    set_text(spec, "clusterIP", address);
  }
  pass.apply(kServices, listener.name, listener.component, with_spec(std::move(spec)));
  return address;
}

std::string remote(const std::string& address, std::int64_t port) {
  const auto parsed = IpAddress::parse(address);
  return parsed ? "ssl:" + parsed->with_port(static_cast<std::uint16_t>(port)) : "";
}

std::string nth_remote(const std::string& remotes, int index) {
  const std::vector<std::string_view> pieces = split(remotes, ',');
  return std::cmp_less(index, pieces.size()) ? std::string(pieces[index]) : "";
}

}  // namespace ovenbird::operators::ovn
