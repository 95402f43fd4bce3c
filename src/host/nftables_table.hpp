#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ovenbird::host {

// What the table `inet ovenbird` holds, in nft's syntax.
struct NftContent {
  struct Set {
    std::string kind;  // set or map
    std::string name;
    std::string type;
    std::vector<std::string> elements;

    bool operator==(const Set&) const = default;
  };

  std::vector<Set> sets;
  std::string chains;

  std::string text() const;
  // The commands that make `wanted` of this, unless more than elements differ.
  std::optional<std::string> changes_to(const NftContent& wanted) const;
  bool operator==(const NftContent&) const = default;
};

// Keeps that table as it is wanted, and writes nothing while it is, across restarts too. Its calls block.
//
// The kernel gives rules back in another spelling. So a receipt in a file says what was written, and either
// of two things shows that it is still there: nftables' generation has not risen, or the table lists as it
// did.
class NftablesTable {
 public:
  enum class Outcome { unchanged, changed, replaced };

  explicit NftablesTable(std::string receipt_path) : receipt_path_(std::move(receipt_path)) {}

  // In one transaction.
  Outcome ensure(const NftContent& wanted);
  // Adds the listing to the receipt. It costs far more than a change, so call it after a series of them.
  void note_listing();

 private:
  struct Receipt {
    std::string content;
    std::int64_t generation = -1;
    std::string listing;
  };

  Receipt load() const;
  void save(const Receipt& receipt) const;

  std::string receipt_path_;
  std::optional<NftContent> written_;
};

}  // namespace ovenbird::host
