#pragma once

#include "operators/kit/pass.hpp"
#include "operators/kit/spec.hpp"

// Pod templates, from the shared types of the operators' specs.
namespace ovenbird::operators {

inline constexpr int kServiceUser = 42424;

// What a container gets for each resource that the spec leaves out. Empty means none.
struct DefaultResources {
  std::string cpu;
  std::string memory;
  bool limits_memory = false;
};

// Begins restricted: not root, with a read-only root and no capabilities. Text in its command and environment
// stays text: the kubelet does not expand $(NAME) in it.
class Container {
 public:
  Container(std::string_view name, const Image& image, const std::vector<std::string>& command);

  Container& env(std::string_view name, std::string_view value);
  Container& env(std::string_view name, std::int64_t value) { return env(name, std::to_string(value)); }
  Container& env_from_field(std::string_view name, std::string_view field_path);
  Container& env_from_secret(std::string_view name, std::string_view secret, std::string_view key);
  Container& mount(std::string_view volume, std::string_view path, bool read_only = false);
  // Mounts that are made there, or on the host, appear on both sides.
  Container& mount_shared(std::string_view volume, std::string_view path);
  Container& port(std::string_view name, int number);
  Container& resources(const Document& given, const DefaultResources& defaults = {});
  Container& ready_when(const std::vector<std::string>& command);
  Container& started_when(const std::vector<std::string>& command);
  Container& before_stop(const std::vector<std::string>& command);
  Container& as_root(const std::vector<std::string>& capabilities);
  Container& privileged(int group = kServiceUser);

  json::object fields;

 private:
  Container& add_to(std::string_view list, json::object item);
};

class Pod {
 public:
  Pod(const Pass& pass, std::string_view component);

  Pod& add(const Container& container);
  Pod& add_init(const Container& container);
  Pod& volume(std::string_view name, std::string_view type, json::object source);
  Pod& scratch(std::string_view name) { return volume(name, "emptyDir", {}); }
  Pod& host_folder(std::string_view name, std::string_view path);
  Pod& config_map(std::string_view name, std::string_view config_map_name);
  Pod& secret(std::string_view name, std::string_view secret_name);
  Pod& on_host_network();
  // Then no program is process 1, to which a signal without a handler does nothing.
  Pod& share_processes();
  Pod& annotate(std::string_view key, std::string_view value);

  // A PriorityClass that does not exist is an Error.
  Pod& place(Pass& pass, const Placement& placement);
  // The given constraints or, where there are none, an even spread over zones and hosts if that can be had.
  Pod& spread(const Document& constraints);

  json::object pod_template() const { return {{"metadata", metadata_}, {"spec", spec}}; }
  const json::object& selector() const { return selector_; }

  json::object spec;

 private:
  json::object selector_;
  json::object metadata_;
};

}  // namespace ovenbird::operators
