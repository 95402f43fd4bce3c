#include "cli/commands.hpp"
#include "inspect/session.hpp"
#include "inspect/terminal.hpp"
#include "inspect/workloads.hpp"

// Each shell's script only asks `ovenbird __complete WORDS...`.
namespace ovenbird::cli {
namespace {

constexpr const char* kForBash = R"(_ovenbird() {
  local words line=${COMP_LINE:0:COMP_POINT} IFS=$' \t\n'
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  mapfile -t COMPREPLY < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
  if [[ ${COMPREPLY[0]-} == */ ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}
complete -o default -F _ovenbird ovenbird
)";

constexpr const char* kForZsh = R"script(#compdef ovenbird
_ovenbird() {
  local -a found
  found=(${(f)"$($words[1] __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  (( $#found )) || { _files; return }
  compadd -S '' -- ${(M)found:#*/}
  compadd -- ${found:#*/}
}
compdef _ovenbird ovenbird
)script";

constexpr const char* kForFish =
    "complete -c ovenbird -f -a '(ovenbird __complete (commandline -opc)[2..] \"$(commandline -ct)\" 2>/dev/null)'\n";

// Nothing where the cluster cannot be asked.
std::vector<std::string> names_in_cluster(const std::vector<std::string>& words, const kube::Resource& kind,
                                          const std::string& start) {
  inspect::CommonOptions options;
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    const auto sign = words[at].find('=');
    const std::string flag = words[at].substr(0, sign);
    const std::string value = sign == std::string::npos ? words[at + 1] : words[at].substr(sign + 1);
    if (flag == "-n" || flag == "--namespace") options.name_space = url_escape(value);
    if (flag == "--context") options.kube.context = value;
    if (flag == "--as") options.kube.as_user = value;
    if (flag == "--kubeconfig") options.kube.kubeconfig = value;
  }
  std::vector<std::string> names;
  try {
    inspect::Session session(options);
    const bool is_namespaced = &kind != &kube::kNodes && &kind != &kube::kNamespaces;
    for (const auto& object : session.list(kind, is_namespaced ? session.name_space() : ""))
      names.push_back(start + object.name());
  } catch (const Error&) {
    names.clear();
  }
  return names;
}

std::vector<std::string> ends_for(const std::vector<std::string>& words) {
  for (const auto& [start, kind] :
       {std::pair("pod/", &kube::kPods), std::pair("svc/", &kube::kServices),
        std::pair("node/", &kube::kNodes), std::pair("deploy/", &inspect::kDeployments)}) {
    if (words.back().starts_with(start)) return names_in_cluster(words, *kind, start);
  }
  return {"pod/", "deploy/", "svc/", "node/"};
}

std::vector<std::string> values_for(const CLI::Option& option, const std::vector<std::string>& words) {
  const std::string type = option.get_type_name();
  if (type.starts_with("NODE")) return names_in_cluster(words, kube::kNodes, "");
  if (option.check_name("--pod")) return names_in_cluster(words, kube::kPods, "");
  if (type == "POD") return names_in_cluster(words, kube::kPods, "pod/");
  if (option.check_name("--namespace")) return names_in_cluster(words, kube::kNamespaces, "");
  if (!type.contains('|')) return {};
  const std::vector<Text> choices = split(type, '|');
  return {choices.begin(), choices.end()};
}

std::vector<std::string> candidates(const CLI::App& app, const std::vector<std::string>& words) {
  std::vector<std::string> found;
  const CLI::App* command = nullptr;
  for (const CLI::App* each : app.get_subcommands({})) {
    if (words.size() == 1 && !each->get_group().empty()) found.push_back(each->get_name());
    if (each->get_name() == words[0]) command = each;
  }
  if (words.size() == 1 || command == nullptr) return found;
  const std::string& before = words[words.size() - 2];
  for (const CLI::Option* option : command->get_options()) {
    if (before.starts_with('-') && option->check_name(before) && option->get_expected_max() > 0 &&
        !option->get_type_name().empty())
      return values_for(*option, words);
    for (const std::string& name : option->get_lnames()) found.push_back("--" + name);
  }
  if (words.back().starts_with('-')) return found;
  if (words[0] == "trace") return ends_for(words);
  return words[0] == "completion" ? values_for(*command->get_option("SHELL"), words) : found;
}

}  // namespace

std::string completions(const CLI::App& app, const std::vector<std::string>& words) {
  std::string out;
  for (const std::string& each : candidates(app, words.empty() ? std::vector<std::string>(1) : words)) {
    if (words.empty() || each.starts_with(words.back())) out += each + "\n";
  }
  return out;
}

void add_completion_command(Commands& commands) {
  const auto completion = commands.add<std::string>(
      "completion", "Print a shell's script for completing these commands", inspect::print);
  completion.first.add("SHELL", "bash|zsh|fish", "", "For example: source <(ovenbird completion bash)",
                       [&script = completion.second](Text text) {
                         script = read_choice<Text>(
                             text, {{"bash", kForBash}, {"zsh", kForZsh}, {"fish", kForFish}});
                       });
}

}  // namespace ovenbird::cli
