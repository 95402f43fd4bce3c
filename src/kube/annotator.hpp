#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/log.hpp"
#include "kube/client.hpp"
#include "kube/object.hpp"

namespace ovenbird::kube {

// Writes annotations in the background, and keeps trying. It goes through the status subresource, so that its
// role needs no right to change a spec.
class Annotator {
 public:
  // Nothing is written while `may_write` says no.
  explicit Annotator(Client& client, std::function<bool()> may_write = {});

  // Replaces what is still unwritten for the object; with no annotations, that is all it does. Another object
  // that has taken the name is never touched.
  void set(const Reference& object, const Annotations& annotations);

 private:
  Task<> run();
  Task<bool> write(std::string path, json::object patch);

  Client& client_;
  std::function<bool()> may_write_;
  std::map<std::string, json::object> patches_;
  Trigger work_;
  log::LastError last_error_{"writing annotations"};
};

}  // namespace ovenbird::kube
