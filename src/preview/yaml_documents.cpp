#include "preview/yaml_documents.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <charconv>
#include <cmath>
#include <sstream>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::preview {
namespace {

constexpr std::size_t kDeepest = 200;
constexpr std::size_t kLongestFlag = std::string_view("false").size();

json::value read_plain_scalar(const std::string& text) {
  if (bool flag = false; text.size() <= kLongestFlag && YAML::convert<bool>::decode(YAML::Node(text), flag))
    return flag;
  if (const auto number = parse_integer(text, INT64_MIN, INT64_MAX)) return *number;
  double real = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, real);
  if (error != std::errc() || stop != end || !std::isfinite(real)) return json::string(text);
  return real;
}

// In place of YAML::LoadAll, which never returns from a comma between documents.
class DocumentBuilder : public YAML::EventHandler {
 public:
  json::value document;
  int line = 0;

  // Aliases can make a short text stand for any amount.
  explicit DocumentBuilder(std::size_t text_size) : room_(kMebibyte + 10 * text_size) {}

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::Exception(mark, "there is stray text between documents, such as a comma");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({mark, anchor}); }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool is_text = tag != "?" || expects_key();
    add({mark, anchor, is_text ? json::string(text) : read_plain_scalar(text), kOverhead + text.size()});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Node* known = lookup(anchors_, anchor);
    if (known == nullptr) throw YAML::Exception(mark, "an alias stands for what it is part of");
    add({mark, YAML::NullAnchor, copy_of(*known), known->size, known->depth});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open({mark, anchor, json::array()});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open({mark, anchor, json::object()});
  }
  void OnMapEnd() override { close(); }

 private:
  static constexpr std::size_t kOverhead = 8;

  struct Node {
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    json::value value;
    std::size_t size = kOverhead;
    std::size_t depth = 0;
    // In a mapping, the key that waits for its value.
    std::optional<std::string> key;
  };

  bool expects_key() const { return !open_.empty() && open_.back().value.is_object() && !open_.back().key; }

  json::value copy_of(const Node& node) {
    if (node.size > room_) throw YAML::Exception(node.mark, "its aliases stand for too much");
    room_ -= node.size;
    return node.value;
  }

  void check_depth(const Node& node) const {
    if (open_.size() + node.depth > kDeepest) throw YAML::Exception(node.mark, "it is nested too deeply");
  }

  void open(Node node) {
    check_depth(node);
    open_.push_back(std::move(node));
  }

  void close() {
    Node node = std::move(open_.back());
    open_.pop_back();
    add(std::move(node));
  }

  void add(Node node) {
    check_depth(node);
    if (node.anchor != YAML::NullAnchor)
      anchors_[node.anchor] = {node.mark, node.anchor, copy_of(node), node.size, node.depth};
    if (open_.empty()) {
      document = std::move(node.value);
      line = node.mark.line + 1;
      return;
    }
    Node& parent = open_.back();
    parent.size += node.size;
    parent.depth = std::max(parent.depth, node.depth + 1);
    if (parent.value.is_array()) return parent.value.get_array().push_back(std::move(node.value));
    if (parent.key)
      return set_field(parent.value.get_object(), *std::exchange(parent.key, std::nullopt), std::move(node));
    if (node.value.is_structured())
      throw YAML::Exception(node.mark, "a key is not text; if this is a template, render it first");
    parent.key = node.value.is_string() ? std::string(node.value.get_string()) : json::serialize(node.value);
  }

  static void set_field(json::object& fields, const std::string& key, Node node) {
    if (key != "<<") {
      fields[key] = std::move(node.value);
      return;
    }
    const json::array merged =
        node.value.is_array() ? std::move(node.value.get_array()) : json::array(1, node.value);
    for (const json::value& each : merged) {
      if (!each.is_object()) throw YAML::Exception(node.mark, "<< takes a mapping");
      for (const auto& field : each.get_object()) fields.emplace(field.key(), field.value());
    }
  }

  std::size_t room_;
  int last_start_ = -1;
  std::vector<Node> open_;
  std::map<YAML::anchor_t, Node> anchors_;
};

}  // namespace

void visit_yaml_documents(const std::string& text, const std::string& file,
                          FunctionRef<void(json::value, const std::string& origin)> visit) {
  std::istringstream stream(text);
  DocumentBuilder builder(text.size());
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
      if (!builder.document.is_null())
        visit(std::exchange(builder.document, nullptr), fmt::format("{}:{}", file, builder.line));
    }
  } catch (const YAML::Exception& error) {
    fail("{}:{}: {}", file, error.mark.line + 1, error.msg);
  }
}

}  // namespace ovenbird::preview
