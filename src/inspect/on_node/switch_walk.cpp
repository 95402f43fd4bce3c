#include "inspect/on_node/switch_walk.hpp"

#include "inspect/on_node/causes.hpp"
#include "inspect/on_node/neutron_causes.hpp"
#include "node/flows/drop_flows.hpp"

// Open vSwitch's tracer follows a packet as far as the next look at the connection table. What that table
// would do to a new connection is done here, and the tracer is started again from there.
namespace ovenbird::inspect {
namespace {

constexpr int kMaxStretches = 100;
constexpr std::int64_t kBridgeItself = 65534;
constexpr const char* kAnyNextHop = "02:00:00:00:00:01";

bool changes_fields(std::string_view action) {
  if (action.contains("->ct_") || action.contains("->NXM_NX_CT_")) return false;  // Part of a ct().
  // The tracer does not take its own spelling of these, and no flow depends on them.
  if (action.contains("->ip_dscp") || action.contains("vlan")) return false;
  return std::ranges::any_of(std::array{"set_field:", "load:", "move:", "push:", "pop:", "mod_", "ct_clear"},
                             [&](const char* start) { return action.starts_with(start); });
}

class BridgeWalk {
 public:
  BridgeWalk(NodeDatabases& databases, const Document& interface, Fields& fields,
             const std::optional<IpAddress>& backend, Leg& leg)
      : databases_(databases),
        bridge_(databases.bridge_of(interface)),
        in_port_(interface["ofport"].number()),
        fields_(fields),
        backend_(backend),
        leg_(leg),
        is_from_tunnel_(static_cast<bool>(interface["options"]["remote_ip"])) {
    // The tracer takes a tunnel's option only as an action.
    if (const std::string option = fields_.text("tun_metadata0"); !option.empty())
      next_ = fmt::format("set_field:{}->tun_metadata0,{}", option, next_);
    fields_ = fields_.only({"dl_", "pkt_mark", "tun_id", "tun_dst", "tun_ipv6_dst"});
    fields_.set("in_port", std::to_string(in_port_));
    if (bridge_ != databases.integration_bridge())
      leg_.hops.push_back({"bridge", bridge_, databases.node_info().node});
  }

  // Returns the interface that the packet leaves this bridge by.
  Document run() {
    for (int count = 0; count < kMaxStretches; ++count) {
      const std::string text = trace(std::exchange(next_, {}));
      follow(split(text, '\n'));
      if (next_.empty()) return exit_;
    }
    leg_.drop = {"loop", "The packet goes round in a circle."};
    return {};
  }

 private:
  using Lines = std::vector<std::string_view>;

  // Any hash will do, but without one the tracer picks no backend and no next hop.
  std::string trace(const std::string& actions) {
    const std::string flow = fmt::format("{},dp_hash=1,{}", header_fields(leg_.packet), fields_.str());
    return databases_.vswitchd().call("ofproto/trace-packet-out", {bridge_, flow, actions}).text();
  }

  // ofproto/trace prints fields only at its end, so the actions so far are traced again on their own.
  void catch_up() {
    if (!changes_.empty()) {
      const std::string text = trace(join(std::exchange(changes_, {}), ","));
      if (const std::string_view last = between(text, "Final flow: ", "\n"); last != "unchanged")
        take(Fields(last));
    }
    for (const Tracking& tracking : std::exchange(translations_, {})) translate(tracking);
  }

  void take(const Fields& now) {
    fields_ = now.only({"reg", "metadata", "pkt_mark", "in_port", "dl_src", "dl_dst", "ct_", "tun_id"});
    const auto address = [&](const char* end) {
      return IpAddress::from(
          now.text(fmt::format("{}_{}", by_family(leg_.packet.family(), "nw", "ipv6"), end)));
    };
    if (address("src") != leg_.packet.source.address) leg_.add(translate_source(leg_.packet, address("src")));
    const SocketAddress destination{address("dst"), static_cast<std::uint16_t>(now.number("tp_dst"))};
    if (destination != leg_.packet.destination) leg_.add(translate_destination(leg_.packet, destination));
  }

  void follow(const Lines& lines) {
    for (auto at = lines.begin(); at != lines.end() && !at->starts_with("Final flow:"); ++at) {
      const std::string_view line = *at;
      const bool is_skipped = at + 1 != lines.end() && at[1].starts_with(">>");
      if (const auto after = after_drop_copy(at, lines.end())) {
        at = *after;
      } else if (const auto hit = read_flow_hit(line)) {
        if (!visit(*hit)) return;
      } else if (changes_fields(line)) {
        changes_.emplace_back(line);
      } else if (line.starts_with("ct(")) {
        if (!track(read_tracking(line))) return;
      } else if (line.starts_with("check_pkt_larger(")) {
        // The tracer goes both ways, the large packet's first.
        const auto onward =
            std::find_if(at, lines.end(), [](auto each) { return each.starts_with("resubmit("); });
        catch_up();
        next_ =
            fmt::format("load:0->{},{}", between(line, "->", "\n"), onward != lines.end() ? *onward : "drop");
        return;
      } else if (const auto port = output_of(line); port && !is_skipped) {
        catch_up();
        exit_ = databases_.interface_at(bridge_, *port);
        if (exit_) return;
      }
    }
    catch_up();
    const DeadEnd end{bridge_, last_hit_, last_flow_, refusing_acl_, fields_};
    leg_.drop =
        (databases_.is_neutrons() ? explain_neutron_drop : explain_drop)(databases_, leg_.packet, end);
  }

  // The last line of the actions with which the agent copies a dropped packet, if they begin here.
  static std::optional<Lines::const_iterator> after_drop_copy(Lines::const_iterator at,
                                                              Lines::const_iterator end) {
    if (!at->starts_with("clone(") || !at->contains(fmt::format("resubmit(,{})", node::kDropTable)))
      return std::nullopt;
    const auto hit = std::find_if(
        at, end, [](auto each) { return each.starts_with(fmt::format("{}. ", node::kDropTable)); });
    return hit == end || hit + 1 == end ? at : hit + 1;
  }

  std::optional<std::int64_t> output_of(std::string_view action) {
    if (action.starts_with("output:")) return parse_integer(action.substr(7), 1, kBridgeItself);
    if (action == "IN_PORT") return in_port_;
    if (action == "LOCAL") return kBridgeItself;
    if (action != "NORMAL") return std::nullopt;
    leg_.add({"note", "Ovenbird's flows are missing here, so the bridge acts as a plain switch"});
    const Document nic = find_row(databases_.interfaces(), [&](const Document& row) {
      return row["type"].text().empty() && databases_.bridge_of(row) == bridge_;
    });
    return nic["ofport"].number() == in_port_ ? kBridgeItself : nic["ofport"].number();
  }

  // False when the stretch ends here.
  bool visit(const FlowHit& hit) {
    last_hit_ = hit;
    const auto datapath = static_cast<std::int64_t>(Fields(hit.match).number("metadata"));
    if (datapath != 0 && datapath != std::exchange(datapath_, datapath)) {
      if (!translations_.empty()) return resume_at(hit.table, true);
      // The far end of a tunnel has named its switch already.
      if (Hop hop = databases_.hop_for(datapath); !std::exchange(is_from_tunnel_, false))
        leg_.hops.push_back(std::move(hop));
    }
    const std::optional<LogicalFlow> flow = databases_.logical_flow(hit.cookie, hit.priority);
    if (!flow) return true;
    last_flow_ = *flow;
    const auto step =
        databases_.is_neutrons() ? explain_neutron_step(*flow) : explain_step(databases_, leg_.packet, *flow);
    if (step) leg_.add(*step);
    const std::string verdict = flow->row["action"].text();
    const bool refuses =
        databases_.is_neutrons() ? is_refusal(*flow) : verdict == "drop" || verdict == "reject";
    if (flow->stage.ends_with("_eval") && refuses) refusing_acl_ = flow;
    if (flow->stage == "lr_in_ip_input" && flow->actions.contains("<->") && !flow->actions.contains('{')) {
      leg_.add({"note", "The router answers for this address itself"});
      return false;
    }
    if (flow->stage != "lr_in_arp_request" || !flow->actions.contains('{') || !leaves_by_gateway())
      return true;
    leg_.add({"note", "The router has yet to ask for its next hop's MAC address, which is taken to answer"});
    changes_.push_back(fmt::format("set_field:{}->eth_dst", kAnyNextHop));
    return resume_at(hit.table);
  }

  bool leaves_by_gateway() {
    if (!databases_.is_neutrons()) return leg_.hops.back().role == "gateway-router";
    catch_up();
    const Document port = databases_.port_at(datapath_, static_cast<std::int64_t>(fields_.number("reg15")));
    return static_cast<bool>(databases_.localnet_beside(port["options"]["peer"].text()));
  }

  bool resume_at(int table, bool is_new_hop = false) {
    if (is_new_hop) datapath_ = 0;
    catch_up();
    next_ = fmt::format("resubmit(,{})", table);
    return false;
  }

  // False when the stretch ends here.
  bool track(const Tracking& tracking) {
    if (!tracking.table) {
      if (tracking.new_source || tracking.new_destination) translations_.push_back(tracking);
      return true;
    }
    resume_at(*tracking.table);
    const Packet before = leg_.packet;
    const char* ip = by_family(before.family(), "nw", "ipv6");
    translate(tracking);
    fields_ = fields_.only({"reg", "metadata", "pkt_mark", "in_port", "dl_"});
    fields_
        .set("ct_state", tracking.new_destination ? "new|trk|dnat"
                         : tracking.new_source    ? "new|trk|snat"
                                                  : "new|trk")
        .set("ct_mark", std::to_string(tracking.mark))
        .set(fmt::format("ct_{}_src", ip), before.source.address.str())
        .set(fmt::format("ct_{}_dst", ip), before.destination.address.str());
    if (const auto protocol = parse_protocol(before.protocol)) {
      fields_.set("ct_nw_proto", std::to_string(static_cast<int>(*protocol)))
          .set("ct_tp_src", std::to_string(before.source.port))
          .set("ct_tp_dst", std::to_string(before.destination.port));
    }
    return false;
  }

  void translate(const Tracking& tracking) {
    if (tracking.new_source && tracking.new_source->address != leg_.packet.source.address)
      leg_.add(translate_source(leg_.packet, tracking.new_source->address, last_flow_.object()));
    if (!tracking.new_destination) return;
    SocketAddress chosen = *tracking.new_destination;
    const std::vector<std::string_view> backends = split(between(last_flow_.actions, "backends=", ";)"), ',');
    for (const std::string_view each : backends) {
      if (const auto other = SocketAddress::parse(each); other && other->address == backend_) chosen = *other;
    }
    Step step = translate_destination(
        leg_.packet, chosen, last_flow_.row ? last_flow_.object() : databases_.balancer_for(leg_.packet));
    if (backends.size() > 1) step.text += fmt::format(", one of {} backends", backends.size());
    if (last_flow_.is_foreign()) step.text += ", by a row that Ovenbird did not write";
    leg_.add(std::move(step));
  }

  NodeDatabases& databases_;
  std::string bridge_;
  std::int64_t in_port_;
  Fields& fields_;
  std::optional<IpAddress> backend_;
  Leg& leg_;
  bool is_from_tunnel_;

  std::string next_ = "resubmit(,0)";
  Document exit_;
  // Since the stretch began.
  std::vector<std::string> changes_;
  std::vector<Tracking> translations_;

  std::int64_t datapath_ = 0;
  FlowHit last_hit_;
  LogicalFlow last_flow_;
  std::optional<LogicalFlow> refusing_acl_;
};

}  // namespace

Document cross_switch(NodeDatabases& databases, Document interface, Fields& fields,
                      const std::optional<IpAddress>& backend, Leg& leg) {
  for (int count = 0; count < kMaxStretches; ++count) {
    Document exit = BridgeWalk(databases, interface, fields, backend, leg).run();
    if (exit["type"].text() != "patch") return exit;
    interface = databases.interface_named(exit["options"]["peer"].text());
    if (!interface) {
      leg.drop = {"port-not-bound", fmt::format("The patch port {} leads nowhere.", exit["name"].text())};
      return {};
    }
    // A physical network's bridge is its administrator's, and is taken to pass the packet on.
    if (const std::string bridge = databases.bridge_of(interface);
        bridge != databases.integration_bridge() && bridge != databases.node_info().bridge) {
      leg.hops.push_back({"bridge", bridge, databases.node_info().node});
      return interface;
    }
  }
  leg.drop = {"loop", "The packet goes round in a circle."};
  return {};
}

}  // namespace ovenbird::inspect
