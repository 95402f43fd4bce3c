#include "operators/kit/operator.hpp"

#include "operators/ovn/central.hpp"
#include "operators/ovn/chassis.hpp"

namespace ovenbird::operators::ovn {

void run(const OperatorOptions& options, const Settings& settings) {
  run_operator("ovenbird-ovn-operator", options, {central_behaviour(settings), chassis_behaviour(settings)});
}

}  // namespace ovenbird::operators::ovn
