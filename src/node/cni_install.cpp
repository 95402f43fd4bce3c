#include "node/cni_install.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "cni/protocol.hpp"

namespace ovenbird::node {
namespace {

std::string plugin_path(const Options& options) { return options.cni_bin_dir + "/ovenbird-cni"; }

std::string config_path(const Options& options) { return options.cni_conf_dir + "/10-ovenbird.conflist"; }

}  // namespace

void install_cni_plugin(const Options& options) {
  const std::string source = std::filesystem::read_symlink("/proc/self/exe").replace_filename("ovenbird-cni");
  make_directory(options.cni_bin_dir, 0755);
  replace_file(plugin_path(options), read_file(source, 64 * kMebibyte), 0755);
}

void install_cni_config(const Options& options) {
  json::object plugin{{"type", "ovenbird-cni"}};
  if (options.cni_socket() != cni::kDefaultSocket) plugin["agentSocket"] = options.cni_socket();
  // A runtime that knows cniVersions picks the latest that it can. Older ones read cniVersion.
  const json::object config{{"cniVersion", "1.0.0"},
                            {"cniVersions", json::array(cni::kVersions.begin(), cni::kVersions.end())},
                            {"name", "ovenbird"},
                            {"plugins", json::array(1, plugin)}};
  make_directory(options.cni_conf_dir, 0755);
  replace_file(config_path(options), json::serialize(config) + "\n", 0644);
}

bool has_cni_plugin(const Options& options) { return std::filesystem::exists(plugin_path(options)); }

void remove_cni(const Options& options) {
  std::filesystem::remove(config_path(options));
  std::filesystem::remove(plugin_path(options));
}

}  // namespace ovenbird::node
