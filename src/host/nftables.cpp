#include "host/nftables.hpp"

#include <nftables/libnftables.h>

#include <memory>
#include <mutex>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace ovenbird::host {
namespace {

constexpr const char* kDeleteOutageTable =
    "add table inet ovenbird_outage\ndelete table inet ovenbird_outage\n";

struct Outcome {
  bool ok;
  std::string text;
};

Outcome run(const std::string& commands, unsigned output_flags = 0) {
  // The library keeps caches outside its contexts.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  const std::unique_ptr<nft_ctx, decltype(&nft_ctx_free)> context(nft_ctx_new(NFT_CTX_DEFAULT), nft_ctx_free);
  nft_ctx_output_set_flags(context.get(), output_flags);
  nft_ctx_buffer_output(context.get());
  nft_ctx_buffer_error(context.get());
  const bool ok = nft_run_cmd_from_buffer(context.get(), commands.c_str()) == 0;
  return {ok, ok ? nft_ctx_get_output_buffer(context.get()) : nft_ctx_get_error_buffer(context.get())};
}

}  // namespace

void check_link_name(const std::string& name) {
  if (name.find_first_of("\"\\*") != std::string::npos)
    fail("the uplink's name {} has a character that nftables cannot match", quote(name));
}

std::string run_nftables(const std::string& commands) {
  // To name protocols, it would read /etc/protocols for each element that it lists.
  Outcome outcome = run(commands, NFT_CTX_OUTPUT_NUMERIC_PROTO);
  if (!outcome.ok) fail("{}", join(split(outcome.text.substr(0, 400), '\n'), " "));
  return std::move(outcome.text);
}

// Resets that refuse or abort a connection carry ACK, and the host's own connections are assured.
void hold_back_resets(const std::string& nic, const std::string& bridge) {
  check_link_name(nic);
  const Outcome outcome = run(fmt::format(R"({0}table inet ovenbird_outage {{
      set uplink {{ typeof oifname; timeout {1}s; elements = {{ "{2}", "{3}" }}; }}
      chain stray {{ ct status assured accept; drop; }}
      chain output {{ type filter hook output priority 0; oifname @uplink tcp flags == rst jump stray; }}
    }})",
                                          kDeleteOutageTable, kResetHold.count(), nic, bridge));
  if (!outcome.ok) fail("cannot hold back the host's resets: {}", trim(outcome.text));
}

void remove_nftables() {
  if (const Outcome outcome = run(std::string(kDeleteTable) + kDeleteOutageTable); !outcome.ok)
    fail("cannot delete our nftables tables: {}", trim(outcome.text));
}

std::string list_nftables() {
  Outcome outcome = run("list ruleset", NFT_CTX_OUTPUT_JSON);
  if (!outcome.ok) fail("cannot list the nftables rules: {}", trim(outcome.text));
  return std::move(outcome.text);
}

std::map<std::string, std::string> list_foreign_nftables() {
  const Outcome listing = run("list tables", NFT_CTX_OUTPUT_JSON);
  if (!listing.ok) fail("cannot list the nftables tables: {}", trim(listing.text));
  const json::object all = parse_object(listing.text);
  std::map<std::string, std::string> tables;
  for (const json::value& item : find_array(all, {"nftables"})) {
    const json::value* table = find_value(as_object(item), {"table"});
    const std::string name = find_text(as_object(item), {"table", "name"});
    if (table == nullptr || is_our_table(name)) continue;
    // In JSON, since the name is another program's text.
    const json::object list{{"list", json::object{{"table", *table}}}};
    Outcome outcome =
        run(json::serialize(json::object{{"nftables", json::array(1, list)}}), NFT_CTX_OUTPUT_JSON);
    // A table that cannot be listed has just been deleted.
    if (outcome.ok) tables[find_text(as_object(*table), {"family"}) + " " + name] = std::move(outcome.text);
  }
  return tables;
}

}  // namespace ovenbird::host
