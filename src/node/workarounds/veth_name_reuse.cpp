#include "node/workarounds/veth_name_reuse.hpp"

#include "network/gateway/gateway.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::node {
namespace {

constexpr std::size_t kMaxRemovedNames = 256;

}  // namespace

void VethNameReuse::on_removed(std::string veth) {
  if (removed_) removed_->insert(std::move(veth));
  if (removed_ && removed_->size() > kMaxRemovedNames) removed_.reset();
}

// ovs-vswitchd copies next_cfg to cur_cfg once it has applied all that came before.
std::int64_t VethNameReuse::claim(const std::string& veth) {
  if (!removed_ || removed_->contains(veth)) {
    removed_ = std::set<std::string>();
    raised_ = std::max(raised_, read("next_cfg")) + 1;
    zone_.feature<network::Gateway>().next_cfg.set(raised_);
  }
  return raised_;
}

std::int64_t VethNameReuse::read(std::string_view column) const {
  const ovsdb::Row* root = vswitch_.replica().find(network::ovs::kVSwitch);
  return root != nullptr ? (*root)[column].integer() : 0;
}

}  // namespace ovenbird::node
