#include "operators/kit/cached_object.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include "base/containers.hpp"

namespace ovenbird::operators {
namespace {

void append_kept(JsonValue object, const std::string& above, const std::vector<std::string>& kept,
                 kube::Head& head, std::string& out) {
  out += '{';
  object.fields([&](std::string_view key, JsonValue value) {
    if (above == "metadata " && (head.read(key, value) || key == "managedFields")) return;
    // A list's items lack these, and must equal the same objects from a watch.
    if (above.empty() && (key == "kind" || key == "apiVersion")) return;
    const std::string path = fmt::format("{}{} ", above, key);
    const bool whole = path != "metadata " && (kept.empty() || contains(kept, path));
    const auto leads_on = [&](const std::string& each) { return each.starts_with(path); };
    if (!whole && path != "metadata " && std::ranges::none_of(kept, leads_on)) return;
    if (out.back() != '{') out += ',';
    out += fmt::format("\"{}\":", key);
    if (whole) {
      out += value.source();
    } else {
      append_kept(value, path, kept, head, out);
    }
  });
  out += '}';
}

}  // namespace

std::vector<std::string> kept_paths(const Resource& kind, bool of_children) {
  if (&kind == &kClaims && !of_children) {
    return {
        "metadata uid ",    "metadata labels ", "metadata ownerReferences ", "metadata deletionTimestamp ",
        "spec dataSource ", "status phase "};
  }
  if (&kind == &kNodes) {
    std::vector<std::string> paths{"metadata labels "};
    for (const char* name : {kChassisEncapIp, kChassisSwitch, kPodNetworkChassis})
      paths.push_back(fmt::format("metadata annotations {} ", name));
    return paths;
  }
  if (&kind == &kPods) {
    return {"metadata uid ",
            "metadata labels ",
            "metadata annotations ",
            "metadata deletionTimestamp ",
            "spec nodeName ",
            "spec volumes ",
            "status phase ",
            "status hostIP ",
            "status podIP ",
            "status conditions ",
            "status containerStatuses ",
            "status initContainerStatuses "};
  }
  // The recommender rewrites the status every minute.
  if (&kind == &kVerticalAutoscalers) {
    return {"metadata uid ",
            "metadata labels ",
            "metadata annotations ",
            "metadata ownerReferences ",
            "metadata deletionTimestamp ",
            "spec "};
  }
  if (&kind == &kDefinitions) return {"status conditions ", "metadata deletionTimestamp "};
  return {};
}

PackedText::PackedText(const std::string& text) : size_(text.size()) {
  uLongf length = compressBound(size_);
  bytes_.resize(length);
  if (compress(bytes_.data(), &length, reinterpret_cast<const Bytef*>(text.data()), size_) != Z_OK)
    throw std::bad_alloc();
  bytes_.resize(length);
  bytes_.shrink_to_fit();
}

std::string PackedText::str() const {
  std::string text(size_, '\0');
  uLongf length = size_;
  if (uncompress(reinterpret_cast<Bytef*>(text.data()), &length, bytes_.data(), bytes_.size()) != Z_OK)
    throw std::bad_alloc();
  return text;
}

CachedObject CachedObject::read(JsonValue object, kube::Head& head, const std::vector<std::string>& kept) {
  std::string text;
  append_kept(object, "", kept, head, text);
  return {.key = head.key, .resource_version = head.resource_version, .text = PackedText(text)};
}

Document CachedObject::document() const {
  json::value value = parse_value(text.str());
  json::object& metadata = object_at(value.as_object(), "metadata");
  metadata["name"] = key.name;
  set_text(metadata, "namespace", key.name_space.str());
  metadata["resourceVersion"] = resource_version;
  return Document(std::move(value));
}

}  // namespace ovenbird::operators
