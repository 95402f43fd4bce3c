#pragma once

#include <deque>

#include "kube/store.hpp"
#include "kube/watch.hpp"

// How a command reaches one of Ovenbird's programs: through the API server, so that RBAC decides who may.
namespace ovenbird::kube {

inline constexpr Resource kInquiries{"ovenbird.io/v1alpha1", "inquiries", "Inquiry"};
// In the place of a node's name.
inline constexpr const char* kNeutronOperatorRecipient = ":neutron-operator";

// Answers one recipient's Inquiries, one at a time, and deletes them.
class InquiryWatch {
 public:
  // An Error from it is the answer too.
  using Answerer = std::function<Task<json::object>(json::object question)>;

  InquiryWatch(Client& client, std::string_view recipient, Answerer answerer,
               std::optional<Duration> absence_interval = {});

 private:
  struct Inquiry {
    Key key;
    std::string uid;
    std::string question;

    static Inquiry read(JsonValue object, Head& head);
    bool operator==(const Inquiry&) const = default;
  };

  Task<> run();
  Task<> answer(Inquiry inquiry);

  Client& client_;
  Answerer answerer_;
  Trigger work_;
  std::deque<Key> waiting_;
  Store<Inquiry> inquiries_;
  Watch watch_;
};

}  // namespace ovenbird::kube
