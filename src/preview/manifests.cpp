#include "preview/manifests.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "preview/yaml_documents.hpp"

namespace ovenbird::preview {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = 32 * kMebibyte;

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
  visit_yaml_documents(text, file, [&](json::value document, const std::string& origin) {
    add_object(std::move(document), origin, found);
  });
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
