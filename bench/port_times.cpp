// On a node: port-times NODE FREE_ADDRESS NAMESPACE/POD... Each pod has the namespace /run/netns/POD, and the
// floor has /run/netns/floor. It prints the seconds of each ADD, of each bare set-up, and of each ADD in a
// burst.
#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>

#include <future>
#include <thread>

#include "base/process.hpp"
#include "host/netlink.hpp"
#include "host/routing.hpp"
#include "inspect/blocking.hpp"
#include "inspect/on_node/daemons.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird {
namespace {

template <class F>
double seconds_of(F work) {
  const Deadline start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void call_plugin(const char* command, const std::string& pod) {
  const std::vector<std::string_view> parts = split(pod, '/');
  run_command({{"/opt/cni/bin/ovenbird-cni"},
               {{"CNI_COMMAND", command},
                {"CNI_CONTAINERID", std::string(parts[1])},
                {"CNI_NETNS", fmt::format("/run/netns/{}", parts[1])},
                {"CNI_IFNAME", "eth0"},
                {"CNI_ARGS", fmt::format("K8S_POD_NAMESPACE={};K8S_POD_NAME={}", parts[0], parts[1])}},
               R"({"cniVersion": "1.1.0", "name": "ovenbird", "type": "ovenbird-cni"})",
               120s});
}

// The veth, both rows, and the wait for ovn-installed, on connections that are open already.
class BarePort {
 public:
  BarePort(std::string node, std::string address) : node_(std::move(node)), address_(std::move(address)) {}

  void set_up() {
    make_veth();
    northbound_.transact(fmt::format(
        R"({{"op":"insert","table":"Logical_Switch_Port","uuid":"{0}","row":{{"name":"floor","addresses":"{1}","port_security":"{1}"}}}},{2})",
        kUuid, "02:00:00:00:ff:01 " + address_, member("Logical_Switch", node_, "insert")));
    vswitch_.transact(fmt::format(
        R"({{"op":"insert","table":"Interface","uuid-name":"i","row":{{"name":"ovb-floor","external_ids":["map",[["iface-id","floor"]]]}}}},
           {{"op":"insert","table":"Port","uuid":"{}","row":{{"name":"ovb-floor","interfaces":["named-uuid","i"]}}}},{})",
        kUuid, member("Bridge", "br-int", "insert")));
    vswitch_.transact(
        R"({"op":"wait","table":"Interface","columns":["name"],"until":"!=","rows":[],"timeout":60000,
        "where":[["name","==","ovb-floor"],["external_ids","includes",["map",[["ovn-installed","true"]]]]]})");
  }

  void take_down() {
    vswitch_.transact(member("Bridge", "br-int", "delete"));
    northbound_.transact(member("Logical_Switch", node_, "delete"));
    host::Routing().remove_link("ovb-floor");
  }

 private:
  static constexpr const char* kUuid = "f100f100-0000-4000-8000-000000000001";

  struct Database {
    const char* name;
    inspect::Daemon server;

    void transact(const std::string& operations) {
      const auto parameters = inspect::parse_document(fmt::format(R"(["{}",{}])", name, operations));
      const std::string result =
          json::serialize(server.call("transact", parameters.value().get_array()).value());
      if (result.contains("\"error\"")) fail("{}: {}", name, result);
    }
  };

  static std::string member(const char* table, const std::string& parent, const char* mutator) {
    return fmt::format(
        R"({{"op":"mutate","table":"{}","where":[["name","==","{}"]],"mutations":[["ports","{}",["uuid","{}"]]]}})",
        table, parent, mutator, kUuid);
  }

  void make_veth() {
    host::netlink::Message request(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL);
    auto& header = request.header<ifinfomsg>();
    header.ifi_flags = header.ifi_change = IFF_UP;
    request.put(IFLA_IFNAME, std::string("ovb-floor"));
    request.nest(IFLA_LINKINFO, [&] {
      request.put(IFLA_INFO_KIND, std::string("veth"));
      request.nest(IFLA_INFO_DATA, [&] {
        request.nest(VETH_INFO_PEER, [&] {
          request.header<ifinfomsg>();
          request.put(IFLA_IFNAME, std::string("eth0"));
          request.put(IFLA_NET_NS_FD, static_cast<std::uint32_t>(namespace_.get()));
        });
      });
    });
    host::netlink::check(netlink_.request(request), "make a veth");
  }

  std::string node_;
  std::string address_;
  Fd namespace_{open("/run/netns/floor", O_RDONLY | O_CLOEXEC)};
  host::netlink::Socket netlink_{NETLINK_ROUTE};
  Loop loop_;
  Database northbound_{"OVN_Northbound", {loop_, "Northbound", "/run/ovn/ovnnb_db.sock", 60s}};
  Database vswitch_{"Open_vSwitch", {loop_, "Open vSwitch", "/run/openvswitch/db.sock", 60s}};
};

// So that what came before is not counted.
void settle() { run_command({.arguments = {"ovn-nbctl", "--wait=hv", "sync"}, .timeout = 120s}); }

json::object measure(BarePort& bare, const std::vector<std::string>& pods) {
  // An earlier run leaves them plugged in.
  for (const std::string& pod : pods) call_plugin("DEL", pod);
  settle();
  json::array adds;
  json::array floors;
  for (const std::string& pod : pods) {
    adds.emplace_back(seconds_of([&] { call_plugin("ADD", pod); }));
    settle();
    floors.emplace_back(seconds_of([&] { bare.set_up(); }));
    bare.take_down();
    settle();
  }
  for (const std::string& pod : pods) call_plugin("DEL", pod);
  settle();
  std::vector<std::future<double>> running;
  running.reserve(pods.size());
  for (const std::string& pod : pods)
    running.push_back(
        std::async(std::launch::async, [&pod] { return seconds_of([&] { call_plugin("ADD", pod); }); }));
  json::array burst;
  for (std::future<double>& each : running) burst.emplace_back(each.get());
  return {{"add", std::move(adds)}, {"floor", std::move(floors)}, {"burst", std::move(burst)}};
}

}  // namespace
}  // namespace ovenbird

int main(int argc, char** argv) {
  using namespace ovenbird;
  try {
    if (argc < 4) fail("usage: port-times NODE FREE_ADDRESS NAMESPACE/POD...");
    BarePort bare(argv[1], argv[2]);
    inspect::print(json::serialize(measure(bare, {argv + 3, argv + argc})));
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
