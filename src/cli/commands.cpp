#include "cli/commands.hpp"

namespace ovenbird::cli {

void Flags::add(const std::string& name, const std::string& value_name, const std::string& fallback,
                const std::string& help, std::function<void(Text)> read) {
  flags_.push_back({name, fallback, std::move(read)});
  Flag& flag = flags_.back();
  flag.option = command_.add_option(name, flag.value, help)->type_name(value_name)->default_str(fallback);
  if (!name.starts_with('-')) {
    flag.option->required();
    return;
  }
  // The chart's extraArgs come after its own flags, and may repeat one.
  flag.option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void Flags::add_repeated(const std::string& name, const std::string& value_name, const std::string& help,
                         std::vector<std::string>& values) {
  command_.add_option(name, values, help)->type_name(value_name)->allow_extra_args(false);
}

int Flags::run() const {
  for (const Flag& flag : flags_) {
    try {
      if (!flag.value.empty() || !flag.option->get_default_str().empty()) flag.read(trim(flag.value));
    } catch (const Error& error) {
      fail("{}: {}", flag.name, error.what());
    }
  }
  return action_();
}

int Commands::run_chosen() {
  std::vector<std::string> names;
  for (Flags& each : commands_) {
    if (each.command().parsed()) return each.run();
    if (!each.command().get_group().empty()) names.push_back(each.command().get_name());
  }
  fail("name a command: {}; see --help", join(names, ", "));
}

void add_kubeconfig_flags(Flags& flags, kube::ConfigSource& kube) {
  flags.add("--k8s-kubeconfig,--kubeconfig", "PATH", "",
            "By default KUBECONFIG, the pod's service account, or ~/.kube/config",
            [&](Text text) { kube.kubeconfig = text; });
  flags.add("--context", "NAME", "", "The kubeconfig's context to use",
            [&](Text text) { kube.context = text; });
}

}  // namespace ovenbird::cli
