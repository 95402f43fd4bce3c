#include "operators/kit/owner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace ovenbird::operators {
namespace {

constexpr const char* kOwnerKind = "openstack.c5c3.io/owner-kind";
constexpr const char* kOwnerName = "openstack.c5c3.io/owner-name";
constexpr const char* kOwnerNamespace = "openstack.c5c3.io/owner-namespace";

}  // namespace

std::string app_name(const Resource& kind) { return lower_case(kind.kind); }

std::string manager_of(const Resource& kind) { return app_name(kind) + "-operator"; }

Owner Owner::of(const Resource& kind, const Document& resource) {
  return {&kind, resource.name_space(), resource.name(), resource.uid(),
          resource["spec"]["targetClusterRef"]["name"].text()};
}

json::object Owner::reference() const {
  return {{"apiVersion", kind->api_version}, {"kind", kind->kind}, {"name", name}, {"uid", uid}};
}

json::object Owner::labels() const {
  if (target.empty()) return {};
  return {{kOwnerKind, kind->kind}, {kOwnerName, name}, {kOwnerNamespace, name_space}};
}

bool Owner::owns(const Document& object) const {
  if (const Document controller = object.controller()) return controller["uid"].text() == uid;
  return !target.empty() && object.label(kOwnerKind) == kind->kind && object.label(kOwnerName) == name &&
         object.label(kOwnerNamespace) == name_space;
}

bool Owner::may_write(const Document& object, Tie wanted) const {
  if (object.controller() || !object.label(kOwnerName).empty()) return owns(object);
  return wanted != Tie::labels && object.label(kManagerLabel) == manager_of(*kind) &&
         object.label(kInstanceLabel) == name;
}

std::string Owner::holder_of(const Document& object) {
  if (const Document controller = object.controller())
    return controller["kind"].text() + " " + controller["name"].text();
  if (object.label(kOwnerName).empty()) return "a resource named " + object.label(kInstanceLabel);
  return fmt::format("{} {}, by its labels", object.label(kOwnerKind), object.label(kOwnerName));
}

}  // namespace ovenbird::operators
