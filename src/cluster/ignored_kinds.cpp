#include "cluster/ignored_kinds.hpp"

#include "network/api/ignored_kinds.hpp"
#include "network/api/view_reading.hpp"
#include "network/model/model.hpp"

namespace ovenbird::cluster {

IgnoredKinds::Object IgnoredKinds::Object::read(JsonValue object, kube::Head& head) {
  Object view;
  network::read_sections(object, head, [](std::string_view, std::string_view, JsonValue) {});
  view.uid = head.uid;
  return view;
}

IgnoredKinds::Kind::Kind(IgnoredKinds& owner, kube::Client& client, const kube::Resource& its_resource)
    : resource(its_resource),
      objects([this, &owner](const Object*, const Object* after) {
        if (after != nullptr) owner.report(resource, *after);
      }),
      watch(client, resource, objects, {.absence_interval = 20s, .starts_from_cache = true}) {}

IgnoredKinds::IgnoredKinds(kube::Client& client, kube::EventRecorder& events) : events_(events) {
  for (const kube::Resource& kind : network::kIgnoredKinds) kinds_.emplace_back(*this, client, kind);
}

void IgnoredKinds::review() {
  for (const Kind& kind : kinds_) {
    for (const auto& [key, object] : kind.objects.all()) report(kind.resource, object);
  }
}

void IgnoredKinds::report(const kube::Resource& kind, const Object& object) {
  events_.warn({&kind, object.key, object.uid}, "Unsupported",
               network::ignored_message(fmt::format("the kind {}", kind.kind)));
}

}  // namespace ovenbird::cluster
