#pragma once

#include "network/model/feature.hpp"
#include "network/policy/acls.hpp"

namespace ovenbird::network {

// Keeps pods closed where a Restriction cannot hold: it cuts orphans off from everything but their node, and
// closes what refused rows would have guarded.
class Quarantine : public Feature {
 public:
  using Lookup = std::function<Restrictions(Inputs&, const SelectedPod&)>;
  Quarantine(Model& model, ClusterPods& pods, Acls& acls, Lookup restrictions);

 private:
  void translate_orphans(const kube::Key& key, Inputs& in, Outputs& out);
  void translate_refused(const kube::Key& key, Inputs& in, Outputs& out);
  void cut_off_orphans(Inputs& in, std::span<const SelectedPod> pods, std::vector<AclRule>& rules) const;

  Model& model_;
  const ClusterPods& pods_;
  Acls& acls_;
  Lookup restrictions_;
};

}  // namespace ovenbird::network
