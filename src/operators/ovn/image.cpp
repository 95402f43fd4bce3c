#include "operators/ovn/image.hpp"

#include "base/text.hpp"
#include "operators/kit/objects.hpp"

namespace ovenbird::operators::ovn {
namespace {

// The year and the month, from a tag such as 26.03.2 or v24.09. OVN is released only at the end of a quarter.
std::optional<std::pair<int, int>> ovn_release_of(const std::string& image, const Settings& settings) {
  if (image == settings.member_image) return kOwnOvnRelease;
  std::string_view tag = std::string_view(image).substr(0, image.find('@'));
  const auto colon = tag.rfind(':');
  if (colon == std::string_view::npos || tag.substr(colon).contains('/')) return std::nullopt;
  tag.remove_prefix(colon + 1);
  if (tag.starts_with('v')) tag.remove_prefix(1);
  if (tag.size() < 5 || tag[2] != '.' ||
      tag.find_first_not_of("0123456789", 3) != (tag.size() > 5 ? 5 : tag.npos))
    return std::nullopt;
  const auto year = parse_integer(tag.substr(0, 2), 20, 99);
  const auto month = parse_integer(tag.substr(3, 2), 3, 12);
  if (!year || !month || *month % 3 != 0) return std::nullopt;
  return std::pair<int, int>(*year, *month);
}

}  // namespace

bool has_to_stay(const RunningImage& running, const Settings& settings) {
  if (running.reference.empty() || running.reference == settings.ovn_image) return false;
  const auto present = ovn_release_of(running.reference, settings);
  const auto offered = ovn_release_of(settings.ovn_image, settings);
  return present && offered ? *offered < *present : running.is_inherited;
}

Image ovn_image(const std::optional<Image>& given, const std::string& kept, const Settings& settings) {
  return given.value_or(Image{kept.empty() ? settings.ovn_image : kept, settings.pull_policy});
}

bool decide_kept_image(Pass& pass, const Settings& settings, const std::optional<Image>& given,
                       const Document& workload, const std::string& installed, std::string& kept,
                       const char* waiting_reason) {
  RunningImage running{workload ? first_image_of(workload) : installed,
                       workload.annotation(kAppliedHash).empty()};
  if (!kept.empty()) running = {kept, true};
  if (given || !has_to_stay(running, settings)) {
    kept.clear();
    return true;
  }
  if (std::exchange(kept, running.reference) == running.reference) return true;
  const std::string message = fmt::format(
      "It stays on {}, since the operator's default {} may be an older OVN; set spec.image to change it",
      kept, settings.ovn_image);
  pass.inform("ImageKept", message);
  return pass.lacks(waiting_reason, message);
}

}  // namespace ovenbird::operators::ovn
