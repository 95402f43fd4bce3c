// ovenbird-cni: checks a runtime's call, and passes it on to the node agent.

#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cni/protocol.hpp"

namespace ovenbird::cni {
namespace {

using namespace std::chrono_literals;

// Long enough for the agent's container to restart, which spares the pod the kubelet's longer back-off.
constexpr auto kAddWaitsForAgent = 5s;
// A runtime turns the Node NotReady when STATUS fails, which takes its pods out of their Services. A restart
// or an upgrade of the agent must not do that.
constexpr auto kStatusGrace = 5min;
// The agent has deadlines of its own. This one is for an agent that hangs.
constexpr timeval kReplyTimeout{.tv_sec = 150};

Fd connect_to_agent(const Request& request) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (request.socket.size() >= sizeof address.sun_path)
    refuse(Code::invalid_config, "agentSocket is too long a path");
  request.socket.copy(address.sun_path, request.socket.size());
  const auto deadline =
      std::chrono::steady_clock::now() + (request.verb == Verb::add ? kAddWaitsForAgent : 0s);
  for (;;) {
    Fd agent(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    setsockopt(agent.get(), SOL_SOCKET, SO_RCVTIMEO, &kReplyTimeout, sizeof kReplyTimeout);
    setsockopt(agent.get(), SOL_SOCKET, SO_SNDTIMEO, &kReplyTimeout, sizeof kReplyTimeout);
    if (connect(agent.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return agent;
    if (std::chrono::steady_clock::now() >= deadline) fail_errno("cannot connect to {}", request.socket);
    std::this_thread::sleep_for(100ms);
  }
}

void send_descriptor(const Fd& agent, const Fd& attached) {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  if (attached) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    const int fd = attached.get();
    std::memcpy(CMSG_DATA(header), &fd, sizeof fd);
  }
  if (sendmsg(agent.get(), &message, 0) != 1) fail_errno("cannot write to it");
}

json::object ask_agent(const Request& request, const json::object& envelope, const Fd& pod_namespace) {
  const Fd agent = connect_to_agent(request);
  send_descriptor(agent, pod_namespace);
  write_all(agent, json::serialize(envelope), "to it");
  shutdown(agent.get(), SHUT_WR);
  const std::string reply = read_all(agent.get(), "its reply", 2 * kLargestConfig);
  if (reply.empty()) fail("it hung up");
  return parse_object(reply);
}

// The agent removes a sandbox whose veth is gone, so this completes a DEL even while the agent is down.
void remove_veth(const std::string& name) {
  const unsigned index = if_nametoindex(name.c_str());
  if (index == 0) return;
  const struct {
    nlmsghdr header;
    ifinfomsg link;
  } message{{.nlmsg_len = sizeof message, .nlmsg_type = RTM_DELLINK, .nlmsg_flags = NLM_F_REQUEST},
            {.ifi_index = static_cast<int>(index)}};
  const Fd kernel(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  if (send(kernel.get(), &message, sizeof message, 0) < 0 || if_nametoindex(name.c_str()) != 0) {
    refuse(Code::try_again_later, "the node agent is not running, and {} could not be deleted without it",
           name);
  }
}

bool was_ready_lately(const Request& request) {
  struct stat mark{};
  return stat(ready_mark(request.socket).c_str(), &mark) == 0 &&
         std::chrono::system_clock::now() - std::chrono::system_clock::from_time_t(mark.st_mtime) <
             kStatusGrace;
}

json::object version_reply(const std::string& input) {
  const std::string asked = trim(input).empty() ? "" : find_text(parse_object(input), {"cniVersion"});
  return {{"cniVersion", asked.empty() ? kVersions.back() : asked},
          {"supportedVersions", json::array(kVersions.begin(), kVersions.end())}};
}

json::object call(json::object& envelope) {
  for (const char* variable : kVariables) envelope["env"].as_object()[variable] = environment(variable);
  const std::string command = environment("CNI_COMMAND");
  if (command.empty()) {
    refuse(Code::invalid_environment,
           "CNI_COMMAND is not set; ovenbird-cni is a plugin for container runtimes to start");
  }
  try {
    const std::string input = read_all(STDIN_FILENO, "standard input", kLargestConfig);
    if (command == "VERSION") return version_reply(input);
    envelope["config"] = parse_object(input);
  } catch (const Error& error) {
    if (error.error_number() != 0) throw;
    refuse(Code::undecodable, "cannot decode the network configuration: {}", error.what());
  }
  const Request request = parse_request(envelope);
  if (request.verb == Verb::status && was_ready_lately(request)) return {};

  const Fd pod_namespace(
      request.netns.empty() ? -1 : open(request.netns.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!request.netns.empty() && !pod_namespace) {
    refuse(Code::invalid_environment, "cannot open CNI_NETNS {}: {}", quote(request.netns),
           std::strerror(errno));
  }
  try {
    return ask_agent(request, envelope, pod_namespace);
  } catch (const Error& error) {
    if (request.verb != Verb::del) {
      refuse(request.verb == Verb::status ? Code::not_available : Code::try_again_later,
             "the Ovenbird node agent does not answer: {}", error.what());
    }
  }
  remove_veth(veth_name(request.container_id, request.interface));
  return {};
}

int run() {
  std::signal(SIGPIPE, SIG_IGN);
  json::object envelope{{"env", json::object()}};
  json::object reply;
  try {
    reply = call(envelope);
  } catch (const Failure& failure) {
    reply = error_reply(envelope, failure.code, failure.what());
  } catch (const Error& error) {
    reply = error_reply(envelope, Code::io_failure, error.what());
  }
  if (!reply.empty()) std::puts(json::serialize(reply).c_str());
  return reply.contains("code") ? 1 : 0;
}

}  // namespace
}  // namespace ovenbird::cni

int main() {
  try {
    return ovenbird::cni::run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ovenbird-cni: %s\n", error.what());
    return 1;
  }
}
