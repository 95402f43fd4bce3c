#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>

#include "base/log.hpp"
#include "base/process.hpp"
#include "cli/commands.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::cli {
namespace {

// As CLI11 wants them: last first, and the command ahead of its flags. It would take the next flag for the
// value of an empty --flag=, and the sign in -o=json for part of the value.
std::vector<std::string> for_parser(const CLI::App& app, std::vector<std::string> given) {
  const auto is_command = [&](const std::string& word) {
    return !app.get_subcommands([&](const CLI::App* each) { return each->get_name() == word; }).empty();
  };
  for (auto at = given.begin(); at != given.end(); ++at) {
    if (is_command(*at)) std::rotate(given.begin(), at, at + 1);
    if (is_command(given.front()) || !at->starts_with('-')) break;
    if (!at->contains('=') && at + 1 != given.end() && *at != "-A" && *at != "--all-namespaces") ++at;
  }
  std::vector<std::string> words;
  for (const std::string& word : given) {
    const auto sign = word.find('=');
    if (word.starts_with('-') && (sign == 2 || sign + 1 == word.size())) {
      words.insert(words.begin(), {word.substr(sign + 1), word.substr(0, sign)});
    } else {
      words.insert(words.begin(), word);
    }
  }
  return words;
}

int run(Text program, std::vector<std::string> words) {
  CLI::App app("A pod network and operators for OVN on Kubernetes.",
               program.ends_with("kubectl-ovenbird") ? "kubectl ovenbird" : "ovenbird");
  app.set_version_flag("--version", fmt::format("ovenbird {}", version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(44);
  Commands commands(app);
  add_inspection_commands(commands);
  add_completion_command(commands);
  add_daemon_commands(commands);

  if (program.ends_with("kubectl_complete-ovenbird")) {
    // The last line tells kubectl to offer no files, and whether to add a space.
    const std::string found = completions(app, words);
    inspect::print(found + (found.ends_with("/\n") ? ":6\n" : ":4\n"));
    return 0;
  }
  if (!words.empty() && words.front() == "__complete") {
    inspect::print(completions(app, {words.begin() + 1, words.end()}));
    return 0;
  }
  try {
    app.parse(for_parser(app, std::move(words)));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    fail("{}; see --help", error.what());
  }
  return commands.run_chosen();
}

}  // namespace
}  // namespace ovenbird::cli

int main(int argc, char** argv) {
  using namespace ovenbird;
  try {
    return cli::run(argv[0], {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    if (log::is_json()) {
      log::write(log::Level::error, error.what());
    } else {
      std::fprintf(stderr, "ovenbird: %s\n", error.what());
    }
    return 1;
  }
}
