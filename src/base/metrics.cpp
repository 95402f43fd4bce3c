#include "base/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace ovenbird {
namespace {

prometheus::Registry& registry() {
  static prometheus::Registry instance;
  return instance;
}

}  // namespace

Counter::Counter(const std::string& name, const std::string& help,
                 const std::map<std::string, std::string>& labels)
    : counter_(&prometheus::BuildCounter().Name(name).Help(help).Register(registry()).Add(labels)) {}

void Counter::increment() { counter_->Increment(); }

std::string render_metrics() { return prometheus::TextSerializer().Serialize(registry().Collect()); }

}  // namespace ovenbird
