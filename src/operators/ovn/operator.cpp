#include "operators/ovn/central.hpp"
#include "operators/ovn/chassis.hpp"
#include "operators/process.hpp"

namespace ovenbird::operators::ovn {

void run(const ProcessOptions& options, const Settings& settings) {
  run_operator("ovenbird-ovn-operator", options, {central_behaviour(settings), chassis_behaviour(settings)});
}

}  // namespace ovenbird::operators::ovn
