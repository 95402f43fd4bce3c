#include "node/dns/answer_tap.hpp"

#include "base/process.hpp"
#include "network/pods/pod_ports.hpp"
#include "network/services/services.hpp"

namespace ovenbird::node {
namespace {

// After this, a resolver has asked again.
constexpr auto kLongestHold = 5s;
constexpr std::size_t kMostHeldFrames = 256;

}  // namespace

AnswerTap::AnswerTap(const AgentContext& context, AddressCache& cache)
    : AgentContext(context), cache_(cache), revalidation_(context, [this] {
        refresh_at_ = Clock::now();
        reconciler_.progress().notify();
      }) {
  loop_.spawn(run());
}

AnswerTap::~AnswerTap() {
  if (installed_.empty()) return;
  try {
    run_command({.arguments = {"ovs-ofctl", "--no-names", "del-flows",
                               "unix:" + options_.bridge_socket("br-int"), kAllTapFlows},
                 .timeout = 2s});
  } catch (const Error& error) {
    log::debug("the flows for DNS answers are left to expire: {}", error.what());
  }
}

std::vector<IpAddress> AnswerTap::servers() const {
  if (zone_.acls.domains.clients().empty()) return {};
  return zone_.feature<network::Services>().cluster_dns();
}

std::vector<Tap> AnswerTap::taps_of(const kube::Key& pod, const std::vector<IpAddress>& servers) const {
  const network::Sandbox* sandbox = zone_.sandboxes.peek(network::Attachment::primary(pod));
  if (sandbox == nullptr || !zone_.acls.domains.is_client(pod)) return {};
  const ovsdb::Row* interface = reconciler_.vswitch().replica().find(network::sandbox_interface(*sandbox));
  const std::int64_t ofport = interface != nullptr ? (*interface)["ofport"].integer() : 0;
  std::vector<Tap> taps;
  for (const IpAddress& server : servers) {
    const Subnet* own = first_of(sandbox->allocation.assigned.addresses, server.family());
    if (own != nullptr && ofport > 0)
      taps.push_back(
          {server, own->address, sandbox->allocation.assigned.mac, static_cast<std::uint32_t>(ofport)});
  }
  return taps;
}

std::set<Tap> AnswerTap::wanted_taps() const {
  const std::vector<IpAddress> asked = servers();
  std::set<Tap> all;
  for (const kube::Key& pod : zone_.acls.domains.clients())
    std::ranges::copy(taps_of(pod, asked), std::inserter(all, all.end()));
  return all;
}

bool AnswerTap::covers(const kube::Key& pod) const {
  return std::ranges::all_of(taps_of(pod, servers()),
                             [&](const Tap& tap) { return installed_.contains(tap) && !awaits_barrier_; });
}

Task<> AnswerTap::run() {
  for (;;) {
    co_await reconciler_.progress().until([this] { return !wanted_taps().empty(); });
    const auto channel = std::make_shared<host::OpenFlowChannel>(loop_);
    try {
      co_await channel->open(options_.bridge_socket("br-int"), after(5s));
      co_await channel->send(subscribe_to_taps());
      is_connected_ = true;
      last_error_.clear();
      loop_.spawn(receive(channel));
      co_await keep_up(*channel);
    } catch (const Error& error) {
      last_error_.report(error.what());
    }
    channel->close();
    co_await reconciler_.progress().until([this] { return !is_connected_; });
    installed_.clear();
    held_.clear();
    co_await loop_.sleep(100ms);
  }
}

Task<> AnswerTap::receive(std::shared_ptr<host::OpenFlowChannel> channel) {
  try {
    for (;;) {
      const std::string message = co_await channel->receive();
      on_message(message);
      reconciler_.progress().notify();
    }
  } catch (const Error& error) {
    log::debug("OpenFlow: {}", error.what());
  }
  is_connected_ = false;
  reconciler_.progress().notify();
}

// Until the connection ends, or the last flow has expired.
Task<> AnswerTap::keep_up(host::OpenFlowChannel& channel) {
  awaits_barrier_ = false;
  Deadline needed_until = kNever;
  while (is_connected_ && Clock::now() < needed_until) {
    std::string messages = release();
    if (std::set<Tap> wanted = wanted_taps();
        !awaits_barrier_ && (wanted != installed_ || Clock::now() >= refresh_at_)) {
      for (const Tap& tap : wanted) messages += add_tap_flows(tap);
      messages += host::openflow_message(host::MessageType::barrier_request, {});
      if (!wanted.empty() || needed_until == kNever) needed_until = after(2 * kTapLifetime);
      installed_ = std::move(wanted);
      awaits_barrier_ = true;
      refresh_at_ = after(kTapLifetime / 2);
      reader_.forget_idle_streams(Clock::now());
    }
    if (messages.empty()) {
      co_await reconciler_.progress().wait(awaits_barrier_ ? after(1s) : refresh_at_);
    } else {
      co_await channel.send(std::move(messages));
    }
  }
}

void AnswerTap::on_message(std::string_view message) {
  if (host::type_of(message) == host::MessageType::barrier_reply) awaits_barrier_ = false;
  if (host::type_of(message) == host::MessageType::error)
    log::debug("Open vSwitch refuses a message about DNS answers, with the error {:#x}",
               host::number_at(message, 8, 4));
  // ovn-controller removes every flow when it connects.
  if (host::FlowMonitor::is_update(message) && message.size() > 16) refresh_at_ = Clock::now();
  std::optional<TappedFrame> tapped = TappedFrame::parse(message);
  if (!tapped) return;
  std::deque<HeldFrame>& queue = held_[tapped->ofport];
  if (queue.size() >= kMostHeldFrames) return;
  const Deadline now = Clock::now();
  const auto barrier = reader_.read(tapped->frame, now,
                                    [&](const host::DnsAnswer& answer) { return cache_.learn(answer, now); });
  if (barrier) queue.push_back({std::move(*tapped), *barrier, now + kLongestHold});
}

// The messages that deliver the frames whose addresses are in force. One that has waited too long is dropped.
std::string AnswerTap::release() {
  std::string messages;
  const Deadline now = Clock::now();
  for (auto& [ofport, queue] : held_) {
    std::erase_if(queue, [&](const HeldFrame& held) {
      if (!revalidation_.has_passed(held.barrier)) return held.given_up < now;
      // The kernel's connection tracking has put a fragmented answer together.
      for (std::string& frame : host::fragments_of(held.tapped.frame, zone_.config.mtu, ++datagrams_))
        messages += TappedFrame{held.tapped.ofport, std::move(frame)}.packet_out();
      return true;
    });
  }
  std::erase_if(held_, [](const auto& each) { return each.second.empty(); });
  return messages;
}

}  // namespace ovenbird::node
