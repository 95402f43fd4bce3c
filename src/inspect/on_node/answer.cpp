#include "inspect/on_node/answer.hpp"

#include <filesystem>

#include "host/control_socket.hpp"
#include "inspect/blocking.hpp"
#include "inspect/on_node/interference.hpp"
#include "inspect/on_node/leg.hpp"

namespace ovenbird::inspect {
namespace {

// "ok", or what is wrong with each.
json::object daemon_health(Loop& loop, const NodeInfo& node_info) {
  json::object health;
  const auto ask = [&](const char* name, const ovsdb::Remote& remote, const char* method) {
    try {
      Daemon(loop, name, remote, 2s).call(method, {});
      health[name] = "ok";
    } catch (const Error& error) {
      health[name] = std::string_view(error.what()).ends_with("does not answer") ? "not answering" : "down";
    }
  };
  ask("ovsdb-server", node_info.ovs_run_dir + "/db.sock", "list_dbs");
  ask("ovs-vswitchd", host::control_socket(node_info.ovs_run_dir, "ovs-vswitchd"), "version");
  const ovsdb::Remote northbound = ovsdb::parse_remote(node_info.northbound);
  ask("northbound", northbound, "list_dbs");
  ask("southbound", ovsdb::parse_remote(node_info.southbound), "list_dbs");
  if (const auto* path = std::get_if<std::string>(&northbound)) {
    for (const char* program : {"ovn-northd", "ovn-controller"})
      ask(program, host::control_socket(std::filesystem::path(*path).parent_path(), program), "version");
  }
  return health;
}

}  // namespace

std::string answer(std::string_view request) {
  const Document given = parse_document(request);
  const Document node = given["node"];
  const NodeInfo node_info{node["name"].text(),      node["uplink"].text(),     node["bridge"].text(),
                           node["ovsRunDir"].text(), node["northbound"].text(), node["southbound"].text(),
                           node["runDir"].text()};
  Loop loop;
  json::object reply;
  try {
    if (const Document arrival = given["question"]["trace"]) {
      NodeDatabases databases(loop, node_info, arrival["port"]["neutron"].flag());
      reply["leg"] = to_json(follow_on_node(databases, read_arrival(arrival)));
    } else {
      if (!given["question"]["findings"]) reply["daemons"] = daemon_health(loop, node_info);
      const auto own = transformed(node["managementAddresses"].texts(), Subnet::from);
      json::array& findings = reply["findings"].emplace_array();
      if (const std::string fallback = given["agent"]["fallback"].text(); !fallback.empty())
        findings.push_back({{"reason", "GatewayModeChanged"}, {"message", fallback}});
      for (const Finding& finding : find_interference(node_info, own))
        findings.push_back({{"reason", finding.reason}, {"message", finding.message}});
    }
  } catch (const Error& error) {
    reply["error"] = error.what();
  }
  reply["agent"] = given["agent"].value();
  return json::serialize(reply);
}

}  // namespace ovenbird::inspect
