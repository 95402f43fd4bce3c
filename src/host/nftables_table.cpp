#include "host/nftables_table.hpp"

#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <netinet/in.h>

#include <filesystem>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "host/netlink.hpp"
#include "host/nftables.hpp"

namespace ovenbird::host {
namespace {

// Rises with each transaction, in any table.
std::int64_t nftables_generation() {
  netlink::Message request(NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETGEN, 0);
  request.header<nfgenmsg>();
  std::int64_t generation = 0;
  const auto read = [&](const nlmsghdr& reply) {
    netlink::read<nfgenmsg>(reply, [&](netlink::Attribute attribute) {
      if (attribute.type() == NFTA_GEN_ID) generation = ntohl(attribute.u32());
    });
  };
  netlink::check(netlink::Socket(NETLINK_NETFILTER).request(request, read),
                 "ask nftables for its generation");
  return generation;
}

std::string digest_of(const std::string& text) { return fmt::format("{:02x}", fmt::join(sha256(text), "")); }

std::string digest_of_listing() {
  try {
    return digest_of(run_nftables("list table inet ovenbird"));
  } catch (const Error&) {
    return "missing";
  }
}

std::vector<std::string_view> elements_only_in(const NftContent::Set& one, const NftContent::Set& other) {
  std::vector<std::string_view> own(one.elements.begin(), one.elements.end());
  std::vector<std::string_view> others(other.elements.begin(), other.elements.end());
  sort_unique(own);
  sort_unique(others);
  std::vector<std::string_view> only;
  std::ranges::set_difference(own, others, std::back_inserter(only));
  return only;
}

std::string changes_of_elements(const NftContent::Set& before, const NftContent::Set& after) {
  const auto command = [&](const char* verb, const std::vector<std::string_view>& elements) {
    return elements.empty() ? ""
                            : fmt::format("{} element inet ovenbird {} {{ {} }}\n", verb, after.name,
                                          fmt::join(elements, ",\n"));
  };
  // A new interval may overlap one that goes.
  if (after.type.contains("interval"))
    return fmt::format("flush {} inet ovenbird {}\n", after.kind, after.name) +
           command("add", elements_only_in(after, {}));
  std::vector<std::string_view> keys = elements_only_in(before, after);
  for (std::string_view& key : keys) key = key.substr(0, key.find(" : "));
  return command("delete", keys) + command("add", elements_only_in(after, before));
}

}  // namespace

std::string NftContent::text() const {
  std::string out;
  for (const Set& set : sets) {
    out += fmt::format("{} {} {{\n{}\n", set.kind, set.name, set.type);
    if (!set.elements.empty()) out += "elements = { " + join(set.elements, ",\n") + " }\n";
    out += "}\n";
  }
  return out + chains;
}

std::optional<std::string> NftContent::changes_to(const NftContent& wanted) const {
  const auto declaration = [](const Set& set) { return std::tie(set.kind, set.name, set.type); };
  if (chains != wanted.chains || !std::ranges::equal(sets, wanted.sets, {}, declaration, declaration))
    return std::nullopt;
  std::string commands;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    if (sets[i] != wanted.sets[i]) commands += changes_of_elements(sets[i], wanted.sets[i]);
  }
  return commands;
}

NftablesTable::Outcome NftablesTable::ensure(const NftContent& wanted) {
  Receipt receipt = load();
  const std::int64_t generation = nftables_generation();
  const bool is_intact = receipt.generation == generation ||
                         (!receipt.listing.empty() && receipt.listing == digest_of_listing());
  const std::string text = wanted.text();
  const std::optional<NftContent> before = std::exchange(written_, std::nullopt);
  if (is_intact && receipt.content == digest_of(text)) {
    if (std::exchange(receipt.generation, generation) != generation) save(receipt);
    written_ = wanted;
    return Outcome::unchanged;
  }
  const std::optional<std::string> changes = is_intact && before ? before->changes_to(wanted) : std::nullopt;
  try {
    run_nftables(changes.value_or(fmt::format("{}table inet ovenbird {{\n{}}}\n", kDeleteTable, text)));
  } catch (const Error& error) {
    fail("nftables refused our table: {}", error.what());
  }
  // If another program has written meanwhile, the generation is past this one. Beside a busy one, only a
  // listing keeps the table from being replaced again and again.
  save({digest_of(text), generation + (changes == "" ? 0 : 1), changes ? "" : digest_of_listing()});
  written_ = wanted;
  return changes ? Outcome::changed : Outcome::replaced;
}

void NftablesTable::note_listing() {
  Receipt receipt = load();
  if (!receipt.listing.empty()) return;
  receipt.listing = digest_of_listing();
  if (nftables_generation() == receipt.generation) save(receipt);
}

NftablesTable::Receipt NftablesTable::load() const {
  const std::string text = std::filesystem::exists(receipt_path_) ? read_file(receipt_path_) : "";
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() < 2) return {};
  return {std::string(words[0]), parse_integer(words[1], 0, UINT32_MAX).value_or(-1),
          std::string(words.size() > 2 ? words[2] : "")};
}

void NftablesTable::save(const Receipt& receipt) const {
  replace_file(receipt_path_, fmt::format("{} {} {}", receipt.content, receipt.generation, receipt.listing),
               0600);
}

}  // namespace ovenbird::host
