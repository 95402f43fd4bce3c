#pragma once

#include "operators/kit/document.hpp"
#include "operators/kit/kinds.hpp"

// An object as the cache holds it.
namespace ovenbird::operators {

// The parts of a kind's objects that passes read, as paths of keys that are each followed by a space. Without
// any, everything is kept. A change elsewhere wakes no pass.
std::vector<std::string> kept_paths(const Resource& kind, bool of_children);

// Workloads and scripts shrink to about a third.
class PackedText {
 public:
  PackedText() = default;
  explicit PackedText(const std::string& text);

  std::string str() const;
  bool operator==(const PackedText&) const = default;

 private:
  std::size_t size_ = 0;
  std::vector<unsigned char> bytes_;
};

struct CachedObject {
  kube::Key key;
  std::string resource_version;
  Symbol manager;
  Symbol instance;
  PackedText text;  // Without its name, namespace, resourceVersion and managedFields.

  static CachedObject read(JsonValue object, kube::Head& head, const std::vector<std::string>& kept = {});
  Document document() const;
  bool operator==(const CachedObject& other) const { return text == other.text; }
};

}  // namespace ovenbird::operators
