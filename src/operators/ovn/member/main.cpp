#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/http_server.hpp"
#include "base/loop.hpp"
#include "base/text.hpp"
#include "operators/ovn/member/supervisor.hpp"

// One member of an OVNCentral's Raft cluster. The operator writes its command line.
namespace ovenbird::operators::ovn::member {
namespace {

int number_in(std::string_view text, const char* what) {
  const auto number = parse_integer(text, 0, INT32_MAX);
  if (!number) fail("{} is not {}", quote(text), what);
  return static_cast<int>(*number);
}

// The kubelet lists the pod's full name in /etc/hosts, in whatever domain the cluster has.
std::string domain_of(const std::string& pod) {
  const std::string hosts = escaped(read_file("/etc/hosts"), "\t\n", " ");
  for (const std::string_view word : split(hosts, ' ')) {
    if (word.starts_with(pod + ".")) return std::string(word.substr(pod.size() + 1));
  }
  fail("/etc/hosts has no full name for {}", pod);
}

Layout read_layout(const std::vector<std::string>& words) {
  if (words.size() != 6)
    fail("usage: ovenbird-member nb|sb SCHEMA PORT RAFT_PORT MEMBERS INACTIVITY_PROBE_MS");
  const std::string pod = host_name();
  const auto dash = pod.rfind('-');
  return {.database = words[0],
          .schema = words[1],
          .port = number_in(words[2], "a port"),
          .raft_port = number_in(words[3], "a port"),
          .members = number_in(words[4], "a number of members"),
          .inactivity_probe_ms = number_in(words[5], "a time"),
          .set = pod.substr(0, dash),
          .ordinal = number_in(pod.substr(dash + 1), "the ordinal of a StatefulSet's pod"),
          .domain = domain_of(pod)};
}

Task<> supervise(Loop& loop, Supervisor& supervisor, Trigger& terminated) {
  const std::function<void()> tick = [&] { supervisor.tick(); };
  for (bool is_terminated = false; !is_terminated;) {
    co_await loop.offload(tick);
    is_terminated = co_await terminated.wait(after(1s));
  }
  supervisor.stop();
  // The pod's network goes when this ends. Until then the kernel can resend a lost FIN, without which an
  // ovn-controller would wait for two inactivity probes.
  co_await loop.sleep(2s);
  loop.stop();
}

void run(const Layout& layout) {
  for (const char* name : {"OVS_RUNDIR", "OVN_RUNDIR"}) setenv(name, layout.run_folder.c_str(), 1);
  Supervisor supervisor(layout);
  Loop loop;
  Trigger terminated(loop);
  const HttpServer reports(loop, {IpAddress(Family::v6), kReportPort}, [&](std::string_view) {
    return HttpReply{.body = supervisor.report(), .content_type = "application/json"};
  });
  loop.on_termination([&] { terminated.pull(); });
  loop.spawn(supervise(loop, supervisor, terminated));
  loop.run();
}

}  // namespace
}  // namespace ovenbird::operators::ovn::member

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): only where stderr is broken.
  namespace member = ovenbird::operators::ovn::member;
  try {
    member::run(member::read_layout({words + 1, words + count}));
    return 0;
  } catch (const std::exception& error) {
    member::say("{}", error.what());
    return 1;
  }
}
