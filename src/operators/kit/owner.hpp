#pragma once

#include "operators/kit/document.hpp"
#include "operators/kit/kinds.hpp"

namespace ovenbird::operators {

// What makes a child go when its resource does.
enum class Tie {
  reference,  // An owner reference, for the garbage collector.
  labels,     // On a target, where the operator has to delete it.
  none,       // It outlives the resource.
};

// The kind in lower case, and the name of its field manager.
std::string app_name(const Resource& kind);
std::string manager_of(const Resource& kind);

// A resource, as its children name it.
struct Owner {
  const Resource* kind;
  std::string name_space;
  std::string name;
  std::string uid;
  std::string target;  // The cluster of its children. Empty at home.

  static Owner of(const Resource& kind, const Document& resource);

  Tie tie() const { return target.empty() ? Tie::reference : Tie::labels; }
  json::object reference() const;
  // Those of Tie::labels. There are none at home.
  json::object labels() const;

  // Whether the object has this owner's reference or labels.
  bool owns(const Document& object) const;
  // Whether the object may be made a child with that tie: it is one, or it was left behind by a resource of
  // this kind and name.
  bool may_write(const Document& object, Tie wanted) const;
  // Who has an object that may not be written, for a message.
  static std::string holder_of(const Document& object);
};

}  // namespace ovenbird::operators
