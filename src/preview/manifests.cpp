#include "preview/manifests.hpp"

#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <charconv>
#include <cmath>
#include <filesystem>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::preview {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = 32 * kMebibyte;
constexpr int kDeepestYaml = 200;

// As kubectl reads it, which is by YAML 1.1.
json::value read_scalar(const YAML::Node& node) {
  const std::string& text = node.Scalar();
  if (node.Tag() != "?") return json::string(text);
  if (bool flag = false; YAML::convert<bool>::decode(node, flag)) return flag;
  if (const auto number = parse_integer(text, INT64_MIN, INT64_MAX)) return *number;
  double real = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, real);
  if (error != std::errc() || stop != end || !std::isfinite(real)) return json::string(text);
  return real;
}

class YamlReader {
 public:
  // Aliases can make a short text stand for any amount.
  explicit YamlReader(std::size_t text_size) : room_(kMebibyte + 10 * text_size) {}

  json::value read(const YAML::Node& node, int depth = 0) {
    spend(node, 8 + (node.IsScalar() ? node.Scalar().size() : 0));
    if (depth > kDeepestYaml) throw YAML::Exception(node.Mark(), "it is nested too deeply");
    if (node.IsScalar()) return read_scalar(node);
    if (node.IsMap()) return read_map(node, depth);
    if (!node.IsSequence()) return nullptr;
    json::array items;
    for (const YAML::Node& item : node) items.push_back(read(item, depth + 1));
    return items;
  }

 private:
  void spend(const YAML::Node& node, std::size_t size) {
    if (size > room_) throw YAML::Exception(node.Mark(), "its aliases stand for too much");
    room_ -= size;
  }

  json::object read_map(const YAML::Node& node, int depth) {
    json::object fields;
    json::array merged;
    for (const auto& field : node) {
      if (field.first.IsMap() || field.first.IsSequence())
        throw YAML::Exception(field.first.Mark(),
                              "a key is not text; if this is a template, render it first");
      const std::string& key = field.first.Scalar();
      spend(node, key.size());
      json::value value = read(field.second, depth + 1);
      if (key != "<<") {
        fields[key] = std::move(value);
      } else {
        merged = value.is_array() ? std::move(value.get_array()) : json::array(1, value);
      }
    }
    for (const json::value& each : merged) {
      if (!each.is_object()) throw YAML::Exception(node.Mark(), "<< takes a mapping");
      fields.insert(each.get_object().begin(), each.get_object().end());
    }
    return fields;
  }

  std::size_t room_;
};

// The items of a list that the API server has sent have no kind of their own.
void add_object(json::value value, const std::string& origin, Manifests& found) {
  json::object* object = value.if_object();
  const json::value* kind = object != nullptr ? object->if_contains("kind") : nullptr;
  if (kind == nullptr || !kind->is_string()) return found.others.push_back(origin);
  const std::string name(kind->get_string());
  if (!name.ends_with("List") || !object->contains("items"))
    return found.objects.push_back({std::move(*object), origin});
  const json::value version = (*object)["apiVersion"];
  json::array none;
  json::value& items = object->at("items");
  for (json::value& item : items.is_array() ? items.get_array() : none) {
    if (item.is_object() && name != "List") {
      item.get_object().emplace("kind", name.substr(0, name.size() - 4));
      item.get_object().emplace("apiVersion", version);
    }
    add_object(std::move(item), origin, found);
  }
}

std::vector<std::string> files_below(const std::string& folder) {
  std::vector<std::string> files;
  for (auto at = fs::recursive_directory_iterator(folder); at != fs::end(at); ++at) {
    const std::string ending = lower_case(at->path().extension().string());
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (at->is_regular_file() && contains(std::array{".yaml", ".yml", ".json"}, ending)) {
      files.push_back(at->path());
    }
  }
  if (files.empty()) fail("{} has no .yaml, .yml or .json file", folder);
  std::ranges::sort(files);
  return files;
}

}  // namespace

void parse_manifests(const std::string& text, const std::string& file, Manifests& found) {
  YamlReader reader(text.size());
  try {
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (!document.IsNull())
        add_object(reader.read(document), fmt::format("{}:{}", file, document.Mark().line + 1), found);
    }
  } catch (const YAML::Exception& error) {
    fail("{}:{}: {}", file, error.mark.line + 1, error.msg);
  }
}

Manifests read_manifests(const std::vector<std::string>& paths) {
  Manifests found;
  for (const std::string& path : paths) {
    if (path == "-") {
      parse_manifests(read_all(STDIN_FILENO, "standard input", kLargestFile), "standard input", found);
      continue;
    }
    for (const std::string& file : fs::is_directory(path) ? files_below(path) : std::vector{path})
      parse_manifests(read_file(file, kLargestFile), file, found);
  }
  if (found.objects.empty()) fail("there is no Kubernetes object in {}", join(paths, ", "));
  return found;
}

}  // namespace ovenbird::preview
