#include "node/flows/pod_finder.hpp"

#include "base/text.hpp"

namespace ovenbird::node {
namespace {

// A node gives a freed address out again as late as it can, so an answer holds for a while.
constexpr auto kAnswerLifetime = 20s;
// The pod may have started just now, and its status may be about to say so.
constexpr auto kNoAnswerLifetime = 1s;
constexpr auto kLongestWait = 2s;
constexpr int kRequestsAtOnce = 8;
// From this many addresses on one node, a list of all its pods costs less than a request for each.
constexpr std::size_t kWorthAList = 16;
// Five requests a second, after a burst of 200.
constexpr auto kRequestCost = 200ms;
constexpr auto kCredit = 40s;

}  // namespace

Task<network::AddressNames> PodFinder::names_of(std::vector<IpAddress> addresses, Purpose purpose) {
  sort_unique(addresses);
  std::erase_if(answers_, [now = Clock::now()](const auto& each) { return each.second.expires < now; });
  const Deadline deadline = after(kLongestWait);
  for (Question& question : questions_for(addresses)) {
    const bool has_turn = co_await progress_.until([this] { return requests_ < kRequestsAtOnce; }, deadline);
    if (!has_turn || Clock::now() > deadline || (purpose == Purpose::drops && !spend_on_drops())) break;
    ++requests_;
    asked_.insert(question.addresses.begin(), question.addresses.end());
    loop_.spawn(ask(std::move(question)));
  }
  const auto is_asked = [this](const IpAddress& each) { return asked_.contains(each); };
  co_await progress_.until([&] { return std::ranges::none_of(addresses, is_asked); }, deadline);
  std::vector<network::FlowEnd> found;
  for (const IpAddress& address : addresses) {
    if (const Answer* answer = lookup(answers_, address); answer != nullptr && !answer->end.name.empty())
      found.push_back(answer->end);
  }
  co_return network::AddressNames(zone_, std::move(addresses), found);
}

// Each is about one node, since the server has an index for that.
std::vector<PodFinder::Question> PodFinder::questions_for(const std::vector<IpAddress>& addresses) const {
  std::vector<IpAddress> unknown = filtered(addresses, [this](const IpAddress& each) {
    return zone_.config.plan.is_pod_address(each) && !answers_.contains(each) && !asked_.contains(each);
  });
  if (unknown.empty()) return {};
  const network::AddressNames known(zone_, unknown, {});
  std::erase_if(unknown, [&](const IpAddress& each) { return !known.of(each).name.empty(); });
  std::vector<Question> questions;
  for (const auto& [key, node] : zone_.nodes.peek()) {
    if (key == zone_.node_key()) continue;
    Question all{key.name};
    for (const Subnet& subnet : node.allocation.subnets) {
      for (auto at = std::ranges::lower_bound(unknown, subnet.network().address);
           at != unknown.end() && subnet.contains(*at); ++at)
        all.addresses.push_back(*at);
    }
    if (all.addresses.size() >= kWorthAList) {
      questions.push_back(std::move(all));
    } else {
      for (const IpAddress& address : all.addresses) questions.push_back({key.name, {address}});
    }
  }
  return questions;
}

bool PodFinder::spend_on_drops() {
  if (paid_until_ > after(kCredit)) return false;
  paid_until_ = std::max(paid_until_, Clock::now()) + kRequestCost;
  return true;
}

Task<> PodFinder::ask(Question question) {
  const std::string on_node = fmt::format("spec.nodeName={},{}", question.node, network::kRunningPods);
  const IpAddress first = question.addresses.front();
  const bool is_single = question.addresses.size() == 1;
  try {
    if (is_single) co_await list(fmt::format("{},status.podIP={}", on_node, first));
    // A field selector knows only a pod's first address.
    if (!is_single || (!answers_.contains(first) && zone_.config.plan.families().size() > 1))
      co_await list(on_node);
    last_error_.clear();
  } catch (const Error& error) {
    last_error_.report(error.what());
  }
  for (const IpAddress& address : question.addresses) {
    answers_.try_emplace(address, Answer{{}, after(kNoAnswerLifetime)});
    asked_.erase(address);
  }
  --requests_;
  progress_.notify();
}

Task<> PodFinder::list(std::string field_selector) {
  kube::Store<network::RemotePod> pods;
  kube::WatchDecoder decoder(pods);
  const kube::Request request{.path = fmt::format("{}?resourceVersion=0&fieldSelector={}", kube::kPods.path(),
                                                  url_escape(field_selector))};
  decoder.begin_page(true);
  co_await reconciler_.client().stream(request, [&](std::string_view bytes) { decoder.feed_page(bytes); });
  decoder.end_page();
  for (const auto& [key, pod] : pods.all()) {
    for (const IpAddress& address : pod.is_only_annotated ? std::span<const IpAddress>() : pod.addresses) {
      answers_[address] = {{key.name_space, key.name, pod.workload, network::FlowEnd::Kind::pod, address},
                           after(kAnswerLifetime)};
    }
  }
}

}  // namespace ovenbird::node
