#pragma once

#include <list>

#include "kube/events.hpp"
#include "kube/store.hpp"
#include "kube/watch.hpp"

namespace ovenbird::cluster {

// Records an Event for each object of OVN-Kubernetes's kinds that Ovenbird does not act on.
class IgnoredKinds {
 public:
  IgnoredKinds(kube::Client& client, kube::EventRecorder& events);

  // For all of them again.
  void review();

 private:
  struct Object {
    kube::Key key;
    std::string uid;

    static Object read(JsonValue object, kube::Head& head);
    bool operator==(const Object&) const = default;
  };
  struct Kind {
    Kind(IgnoredKinds& owner, kube::Client& client, const kube::Resource& its_resource);
    const kube::Resource& resource;
    kube::Store<Object> objects;
    kube::Watch watch;
  };

  void report(const kube::Resource& kind, const Object& object);

  kube::EventRecorder& events_;
  std::list<Kind> kinds_;
};

}  // namespace ovenbird::cluster
