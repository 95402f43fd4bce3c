#include "node/cni/install.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/log.hpp"
#include "cni/protocol.hpp"
#include "network/api/network_config.hpp"

namespace ovenbird::node {
namespace {

std::string plugin_path(const Options& options) { return options.cni_bin_dir + "/ovenbird-cni"; }

// The name under which Multus looks for it.
std::string overlay_path(const Options& options) {
  return fmt::format("{}/{}", options.cni_bin_dir, network::kOverlayPlugin);
}
std::string config_path(const Options& options) { return options.cni_conf_dir + "/10-ovenbird.conflist"; }

bool is_our_plugin(const json::value& plugin) {
  return find_text(as_object(plugin), {"type"}) == "ovenbird-cni";
}

// The list that is there, if a service mesh or the like has chained its own plugins to ours.
std::optional<json::object> read_chained_config(const Options& options) {
  if (!std::filesystem::exists(config_path(options))) return std::nullopt;
  try {
    json::object config = parse_object(read_file(config_path(options), cni::kLargestConfig));
    const json::array& plugins = find_array(config, {"plugins"});
    if (plugins.size() > 1 && std::ranges::count_if(plugins, is_our_plugin) == 1) return config;
  } catch (const Error& error) {
    log::warning("{} is written anew: {}", config_path(options), error.what());
  }
  return std::nullopt;
}

}  // namespace

void install_cni_plugin(const Options& options) {
  const std::string source = std::filesystem::read_symlink("/proc/self/exe").replace_filename("ovenbird-cni");
  make_directory(options.cni_bin_dir, 0755);
  const std::string program = read_file(source, 64 * kMebibyte);
  for (const std::string& path : {plugin_path(options), overlay_path(options)})
    replace_file(path, program, 0755);
}

void install_cni_config(const Options& options) {
  json::object plugin{{"type", "ovenbird-cni"}};
  if (options.cni_socket() != cni::kDefaultSocket) plugin["agentSocket"] = options.cni_socket();
  if (auto chained = read_chained_config(options)) {
    json::value& ours = *std::ranges::find_if((*chained)["plugins"].as_array(), is_our_plugin);
    // The other plugins' installers watch the file, so it is not rewritten just for its formatting.
    if (std::exchange(ours, plugin) != plugin)
      replace_file(config_path(options), json::serialize(*chained) + "\n", 0644);
    return;
  }
  // A runtime that knows cniVersions picks the latest that it can. Older ones read cniVersion.
  const json::object config{{"cniVersion", "1.0.0"},
                            {"cniVersions", json::array{"0.4.0", "1.0.0", "1.1.0"}},
                            {"name", "ovenbird"},
                            {"plugins", json::array(1, plugin)}};
  make_directory(options.cni_conf_dir, 0755);
  replace_file(config_path(options), json::serialize(config) + "\n", 0644);
}

void mark_ready(const Options& options) {
  const std::string path = cni::ready_mark(options.cni_socket());
  replace_file(path, "", 0600);
  if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0) fail_errno("cannot touch {}", path);
}

bool has_cni_plugin(const Options& options) { return std::filesystem::exists(plugin_path(options)); }

bool has_multus(const Options& options) {
  std::error_code ignored;
  return std::ranges::any_of(std::filesystem::directory_iterator(options.cni_conf_dir, ignored),
                             [&](const auto& entry) {
                               // The runtime takes the first file. Multus's folder multus.d may outlast it.
                               return entry.path().filename().string().contains("multus") &&
                                      entry.path() < std::filesystem::path(config_path(options));
                             });
}

void remove_cni(const Options& options) {
  std::filesystem::remove(config_path(options));
  if (has_cni_plugin(options)) std::filesystem::remove(overlay_path(options));
  std::filesystem::remove(plugin_path(options));
  std::filesystem::remove(cni::ready_mark(options.cni_socket()));
}

}  // namespace ovenbird::node
