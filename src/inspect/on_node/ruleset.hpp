#pragma once

#include <functional>
#include <map>

#include "inspect/path.hpp"

namespace ovenbird::inspect {

// A new connection's packet inside the host's kernel.
struct HostPacket {
  Packet now;
  Packet original;
  std::string in_link;
  std::string out_link;
  std::int64_t mark = 0;
  bool has_dnat = false;
  bool has_snat = false;
};

// What the rules ask of the host's routes.
struct RouteOracle {
  std::function<bool(const IpAddress&)> is_local;
  // The link that leads to an address, or nothing.
  std::function<std::string(const IpAddress&)> link_to;
  std::function<IpAddress(const HostPacket&)> masquerade_address;
};

// Every nftables table of the host, from libnftables-json(5), and what they do to a packet. It knows the
// common expressions. A rule with any other is passed over, and a step says so if it might have mattered.
class Ruleset {
 public:
  Ruleset(const Document& listing, RouteOracle routes);

  std::optional<Drop> run_hook(std::string_view hook, HostPacket& packet, std::vector<Step>& steps) const;
  // The rule or policy that drops the packet unless one that cannot be judged lets it pass, or nothing.
  std::string find_stop(std::string_view hook, HostPacket& packet) const;

 private:
  class Run;
  // Its family, its table and its name.
  using Name = std::array<std::string, 3>;
  struct Chain {
    Document head;
    std::vector<Document> rules;
  };

  std::optional<Drop> run_chains(std::string_view hook, HostPacket& packet, std::vector<Step>& steps,
                                 bool only_if_certain) const;

  std::map<Name, Chain> chains_;
  std::map<Name, Document> sets_;
  RouteOracle routes_;
};

}  // namespace ovenbird::inspect
