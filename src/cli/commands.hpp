#pragma once

#include <CLI/App.hpp>
#include <deque>

#include "cli/values.hpp"
#include "kube/config.hpp"

namespace ovenbird::cli {

using Text = std::string_view;

// The flags of one command. A default is text too, and goes through the same reader as what a user gives.
class Flags {
 public:
  Flags(CLI::App& command, std::function<int()> action) : command_(command), action_(std::move(action)) {}

  // With an empty default, `read` is called only when the flag is given. A name without dashes is that of an
  // argument. A value's name such as "a|b" lists its choices.
  void add(const std::string& name, const std::string& value_name, const std::string& fallback,
           const std::string& help, std::function<void(Text)> read);

  // One that may be given several times.
  void add_repeated(const std::string& name, const std::string& value_name, const std::string& help,
                    std::vector<std::string>& values);
  // One without a value.
  void add_switch(const std::string& name, const std::string& help, bool& is_on) {
    command_.add_flag(name, is_on, help);
  }

  CLI::App& command() { return command_; }
  // Returns the exit status.
  int run() const;

 private:
  struct Flag {
    std::string name;
    std::string value;
    std::function<void(Text)> read;
    CLI::Option* option = nullptr;
  };

  CLI::App& command_;
  std::function<int()> action_;
  std::deque<Flag> flags_;
};

class Commands {
 public:
  explicit Commands(CLI::App& app) : app_(app) {}

  // Makes the command's options, which its flags fill in and `action` is then given.
  template <class Options, class Action>
  std::pair<Flags&, Options&> add(const std::string& name, const std::string& summary, Action action) {
    const auto options = std::make_shared<Options>();
    const auto run = [options, action] {
      if constexpr (std::is_void_v<decltype(action(*options))>) {
        action(*options);
        return 0;
      } else {
        return action(*options);
      }
    };
    return {commands_.emplace_back(*app_.add_subcommand(name, summary), run), *options};
  }

  const CLI::App& app() const { return app_; }
  int run_chosen();

 private:
  CLI::App& app_;
  std::deque<Flags> commands_;
};

void add_kubeconfig_flags(Flags& flags, kube::ConfigSource& kube);

void add_inspection_commands(Commands& commands);
void add_daemon_commands(Commands& commands);
void add_completion_command(Commands& commands);

// What the last of the words may become, one to a line.
std::string completions(const CLI::App& app, const std::vector<std::string>& words);

}  // namespace ovenbird::cli
