#pragma once

#include "operators/kit/pass.hpp"
#include "operators/kit/spec.hpp"
#include "operators/ovn/settings.hpp"

// Which OVN a resource runs. One that names no image gets the operator's, but never an older OVN by that.
namespace ovenbird::operators::ovn {

// The OVN in Ovenbird's own image.
inline constexpr std::pair kOwnOvnRelease{25, 3};

struct RunningImage {
  std::string reference;  // Empty before the first pod.
  bool is_inherited;      // It is not there as this operator's default.
};

// Whether it has to stay, because the default is older or may be.
bool has_to_stay(const RunningImage& running, const Settings& settings);

Image ovn_image(const std::optional<Image>& given, const std::string& kept, const Settings& settings);

// Brings `kept`, which is the status's keptImage, up to date from a workload as it is now. False, with the
// outcome `waiting_reason`, while that has to be stored before anything is applied.
bool decide_kept_image(Pass& pass, const Settings& settings, const std::optional<Image>& given,
                       const Document& workload, const std::string& installed, std::string& kept,
                       const char* waiting_reason);

}  // namespace ovenbird::operators::ovn
