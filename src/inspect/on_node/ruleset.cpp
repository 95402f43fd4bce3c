#include "inspect/on_node/ruleset.hpp"

#include "base/containers.hpp"

namespace ovenbird::inspect {
namespace {

constexpr int kDeepestJump = 16;

// A rule has an expression that is not understood.
struct Unknown {};

// An object with one field, such as {"match": ...}.
std::pair<std::string, Document> tagged(const Document& value) {
  const auto fields = value.fields();
  return fields.empty() ? std::pair<std::string, Document>() : fields.front();
}

Document value_of(json::value value) { return Document(std::move(value)); }

std::int64_t protocol_number(std::string_view name, Family family) {
  if (const auto protocol = parse_protocol(name)) return static_cast<std::int64_t>(*protocol);
  return name == "icmp" ? by_family(family, 1, 58) : -1;
}

std::partial_ordering compare(const Document& left, const Document& right) {
  if (left.value().is_int64() && right.value().is_int64()) return left.number() <=> right.number();
  const auto one = IpAddress::parse(left.text());
  const auto other = IpAddress::parse(right.text());
  if (one && other) return *one <=> *other;
  return left.value() == right.value() ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

// An array stands for a concatenation.
bool fits(const Document& value, const Document& pattern) {
  const auto [kind, inner] = tagged(pattern);
  const std::vector<Document> parts = inner.items();
  if (kind == "elem") return fits(value, inner["val"]);
  if (kind == "range")
    return parts.size() == 2 && compare(value, parts[0]) >= 0 && compare(value, parts[1]) <= 0;
  if (kind == "concat") return std::ranges::equal(value.items(), parts, fits);
  if (kind == "prefix") {
    const auto address = IpAddress::parse(value.text());
    const auto range = Subnet::parse(fmt::format("{}/{}", inner["addr"].text(), inner["len"].number()));
    return address && range && range->contains(*address);
  }
  if (!kind.empty()) throw Unknown();
  if (value["flags"]) return contains(value["flags"].value().get_array(), pattern.value());
  const std::string text = pattern.text();
  if (text.ends_with('*')) return value.text().starts_with(text.substr(0, text.size() - 1));
  if (const auto protocol = parse_protocol(text); protocol && value.value().is_int64())
    return value.number() == static_cast<std::int64_t>(*protocol);
  if (value.value().is_int64() && (text == "icmp" || text == "ipv6-icmp"))
    return value.number() == (text == "icmp" ? 1 : 58);
  return compare(value, pattern) == 0;
}

// An iptables target counts as "target".
bool has_statement(const Document& rule, std::initializer_list<std::string_view> kinds) {
  return std::ranges::any_of(rule["expr"].items(), [&](const Document& statement) {
    const auto [kind, inner] = tagged(statement);
    return contains(kinds, kind == "xt" ? inner["type"].text() : kind);
  });
}

}  // namespace

// One base chain, and those that it jumps to.
class Ruleset::Run {
 public:
  enum class Verdict { next_statement, next_rule, back, accept, drop };

  Run(const Ruleset& rules, Name base, HostPacket& packet, std::vector<Step>& steps)
      : rules_(rules), base_(std::move(base)), packet_(packet), steps_(steps) {}

  std::string last_rule;
  // By a rule that could not be judged.
  bool may_have_escaped = false;

  Verdict chain(const std::string& name, int depth = 0) {
    const Chain* found = lookup(rules_.chains_, Name{base_[0], base_[1], name});
    if (found == nullptr || depth > kDeepestJump) return Verdict::back;
    for (const Document& rule : found->rules) {
      const std::string where = fmt::format("rule {} of the chain {} in the nftables table {} {}",
                                            rule["handle"].number(), name, base_[0], base_[1]);
      Verdict verdict = Verdict::next_statement;
      try {
        for (const Document& each : rule["expr"].items()) {
          last_rule = where;
          verdict = statement(each, depth);
          if (verdict != Verdict::next_statement) break;
        }
      } catch (const Unknown&) {
        if (has_statement(rule, {"accept", "return", "jump", "goto", "vmap"})) may_have_escaped = true;
        if (has_statement(rule, {"drop", "reject", "dnat", "snat", "masquerade", "redirect", "queue",
                                 "tproxy", "target"}))
          steps_.push_back({"note", fmt::format("Cannot judge {}, so it is passed over", where)});
      }
      if (verdict != Verdict::next_statement && verdict != Verdict::next_rule) return verdict;
    }
    return Verdict::back;
  }

 private:
  Verdict statement(const Document& whole, int depth) {
    const auto [kind, inner] = tagged(whole);
    const std::string extension = kind == "xt" ? inner["name"].text() : "";
    if (kind == "match") return matches(inner) ? Verdict::next_statement : Verdict::next_rule;
    if (kind == "accept") return Verdict::accept;
    if (kind == "drop" || kind == "reject" || extension == "REJECT") return Verdict::drop;
    if (kind == "return") return Verdict::back;
    if (kind == "jump" || kind == "goto") {
      const Verdict verdict = chain(inner["target"].text(), depth + 1);
      return verdict == Verdict::back && kind == "jump" ? Verdict::next_rule : verdict;
    }
    if (kind == "vmap") {
      const Document verdict = mapped(inner);
      return verdict ? statement(verdict, depth) : Verdict::next_rule;
    }
    if (kind == "dnat" || kind == "snat" || kind == "masquerade" || extension == "MASQUERADE")
      return translate(kind, inner);
    if (kind == "mangle" && inner["key"]["meta"]["key"].text() == "mark") {
      const Document mark = evaluate(inner["value"]);
      if (mark) packet_.mark = mark.number();
      return mark ? Verdict::next_statement : Verdict::next_rule;
    }
    if (kind == "counter" || kind == "log" || kind == "notrack" || extension == "comment")
      return Verdict::next_statement;
    throw Unknown();
  }

  Verdict translate(const std::string& kind, const Document& nat) {
    if (kind != "dnat" && kind != "snat")
      return translate_source_to(rules_.routes_.masquerade_address(packet_));
    const Document target = evaluate(nat["addr"]);
    const std::vector<Document> parts = target["concat"].items();
    const auto address = IpAddress::parse(parts.empty() ? target.text() : parts[0].text());
    if (!target || (address && address->family() != packet_.now.family())) return Verdict::next_rule;
    if (!address) throw Unknown();
    if (kind == "snat") return translate_source_to(*address);
    const auto port = static_cast<std::uint16_t>((parts.size() == 2 ? parts[1] : nat["port"]).number());
    steps_.push_back(translate_destination(packet_.now, {*address, port}));
    packet_.has_dnat = true;
    return Verdict::accept;
  }

  Verdict translate_source_to(const IpAddress& address) {
    if (address != packet_.now.source.address) steps_.push_back(translate_source(packet_.now, address));
    packet_.has_snat = true;
    return Verdict::accept;
  }

  std::vector<Document> members(const Document& set) const {
    if (!set.text().starts_with('@'))
      return set["set"].value().is_array() ? set["set"].items() : std::vector{set["set"]};
    const Document* named = lookup(rules_.sets_, Name{base_[0], base_[1], set.text().substr(1)});
    if (named == nullptr) throw Unknown();
    return (*named)["elem"].items();
  }

  Document mapped(const Document& map) {
    const Document key = evaluate(map["key"]);
    for (const Document& entry : key ? members(map["data"]) : std::vector<Document>()) {
      if (const std::vector<Document> pair = entry.items(); pair.size() == 2 && fits(key, pair[0]))
        return pair[1];
    }
    return {};
  }

  bool matches(const Document& match) {
    const Document left = evaluate(match["left"]);
    const Document right = match["right"];
    const std::string op = match["op"].text();
    if (!left) return false;
    if (op == "<" || op == ">=") return (compare(left, right) < 0) == (op == "<");
    if (op == ">" || op == "<=") return (compare(left, right) > 0) == (op == ">");
    std::vector<Document> patterns = right.value().is_array() ? right.items() : std::vector{right};
    if (right["set"] || right.text().starts_with('@')) patterns = members(right);
    const bool is_hit = std::ranges::any_of(patterns, [&](const Document& pattern) {
      if (pattern.value().is_bool()) return pattern.flag() == !left.text().empty();
      return fits(left, pattern);
    });
    return is_hit == (op != "!=");
  }

  // Absent where the packet has no such field, and then the rule does not apply.
  Document evaluate(const Document& expression) {
    const auto [kind, inner] = tagged(expression);
    if (kind.empty()) return expression;
    if (kind == "payload") return header(packet_.now, inner["protocol"].text(), inner["field"].text());
    if (kind == "meta") return meta(inner["key"].text());
    if (kind == "ct") return connection(inner);
    if (kind == "fib") return route(inner);
    if (kind == "map") return mapped(inner);
    if (kind == "numgen" || kind == "jhash") return value_of(inner["offset"].number());  // The first bucket.
    json::array operands;
    for (const Document& operand : inner.items()) {
      const Document value = evaluate(operand);
      if (!value) return {};
      operands.push_back(value.value());
    }
    if (kind == "concat") return value_of(std::move(operands));
    if (operands.size() != 2 || !operands[0].is_int64() || !operands[1].is_int64()) throw Unknown();
    const std::int64_t left = operands[0].get_int64();
    const std::int64_t right = operands[1].get_int64();
    if (kind == "&") return value_of(left & right);
    if (kind == "|") return value_of(left | right);
    if (kind == "^") return value_of(left ^ right);
    throw Unknown();
  }

  static Document header(const Packet& packet, const std::string& protocol, const std::string& field) {
    const Family family = packet.family();
    if (protocol == "ip" || protocol == "ip6") {
      if (protocol != by_family(family, "ip", "ip6")) return {};
      if (field == "saddr") return value_of(json::string(packet.source.address.str()));
      if (field == "daddr") return value_of(json::string(packet.destination.address.str()));
      if (field == "protocol" || field == "nexthdr")
        return value_of(protocol_number(packet.protocol, family));
    } else if (protocol == "icmp" || protocol == "icmpv6") {
      if (packet.has_ports() || protocol != by_family(family, "icmp", "icmpv6")) return {};
      if (field == "type") return value_of("echo-request");
    } else if (protocol == "th" || parse_protocol(protocol)) {
      if (protocol != "th" && protocol != packet.protocol) return {};
      if (field == "sport") return value_of(std::int64_t{packet.source.port});
      if (field == "dport") return value_of(std::int64_t{packet.destination.port});
    }
    throw Unknown();
  }

  Document meta(const std::string& key) const {
    if (key == "iifname" || key == "iif") return value_of(json::string(packet_.in_link));
    if (key == "oifname" || key == "oif") return value_of(json::string(packet_.out_link));
    if (key == "mark") return value_of(packet_.mark);
    if (key == "l4proto") return value_of(protocol_number(packet_.now.protocol, packet_.now.family()));
    if (key == "nfproto") return value_of(by_family(packet_.now.family(), "ipv4", "ipv6"));
    throw Unknown();
  }

  Document connection(const Document& ct) const {
    const std::string key = ct["key"].text();
    if (key == "direction") return value_of("original");
    if (key == "mark") return value_of(std::int64_t{0});
    if (key == "state" || key == "status") {
      json::array flags;
      if (key == "state") flags.emplace_back("new");
      if (key == "status" && packet_.has_dnat) flags.emplace_back("dnat");
      if (key == "status" && packet_.has_snat) flags.emplace_back("snat");
      return value_of(json::object{{"flags", std::move(flags)}});
    }
    const std::vector<std::string_view> words = split(key, ' ');
    if (ct["dir"].text() != "original" || words.size() != 2) throw Unknown();
    return header(packet_.original, std::string(words[0]), std::string(words[1]));
  }

  Document route(const Document& fib) const {
    const std::string flags = json::serialize(fib["flags"].value());
    const IpAddress& address =
        (flags.contains("saddr") ? packet_.now.source : packet_.now.destination).address;
    if (fib["result"].text() == "type")
      return value_of(rules_.routes_.is_local(address) ? "local" : "unicast");
    const std::string link = rules_.routes_.link_to(address);
    return value_of(json::string(flags.contains("iif") && link != packet_.in_link ? "" : link));
  }

  const Ruleset& rules_;
  Name base_;
  HostPacket& packet_;
  std::vector<Step>& steps_;
};

Ruleset::Ruleset(const Document& listing, RouteOracle routes) : routes_(std::move(routes)) {
  for (const Document& item : listing["nftables"].items()) {
    const auto [kind, object] = tagged(item);
    const Name name{object["family"].text(), object["table"].text(),
                    object[kind == "rule" ? "chain" : "name"].text()};
    if (kind == "chain") chains_[name].head = object;
    if (kind == "rule") chains_[name].rules.push_back(object);
    if (kind == "set" || kind == "map") sets_[name] = object;
  }
}

std::optional<Drop> Ruleset::run_hook(std::string_view hook, HostPacket& packet,
                                      std::vector<Step>& steps) const {
  return run_chains(hook, packet, steps, true);
}

std::string Ruleset::find_stop(std::string_view hook, HostPacket& packet) const {
  std::vector<Step> steps;
  return run_chains(hook, packet, steps, false).value_or(Drop()).rule;
}

std::optional<Drop> Ruleset::run_chains(std::string_view hook, HostPacket& packet, std::vector<Step>& steps,
                                        bool only_if_certain) const {
  std::multimap<std::int64_t, const std::pair<const Name, Chain>*> hooked;
  for (const auto& chain : chains_) {
    const std::string& family = chain.first[0];
    if (chain.second.head["hook"].text() == hook &&
        (family == "inet" || family == by_family(packet.now.family(), "ip", "ip6")))
      hooked.emplace(chain.second.head["prio"].number(), &chain);
  }
  for (const auto& [priority, chain] : hooked) {
    const auto& [name, content] = *chain;
    const bool is_translated = hook == "prerouting" || hook == "output" ? packet.has_dnat : packet.has_snat;
    if (content.head["type"].text() == "nat" && is_translated) continue;
    Run run(*this, name, packet, steps);
    const Run::Verdict verdict = run.chain(name[2]);
    if (verdict == Run::Verdict::back && content.head["policy"].text() == "drop") {
      run.last_rule =
          fmt::format("the policy of the chain {} in the nftables table {} {}", name[2], name[0], name[1]);
    } else if (verdict != Run::Verdict::drop) {
      continue;
    }
    if (run.may_have_escaped && only_if_certain) {
      steps.push_back(
          {"note",
           fmt::format("May be stopped by {}, unless an earlier rule that cannot be judged lets it pass",
                       run.last_rule)});
      continue;
    }
    return Drop{
        "firewall", fmt::format("The host's firewall stops it, by {}.", run.last_rule), {}, run.last_rule};
  }
  return std::nullopt;
}

}  // namespace ovenbird::inspect
