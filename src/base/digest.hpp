#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ovenbird {

std::array<std::uint8_t, 32> sha256(std::string_view data);
std::string sha256_hex(std::string_view data);

std::string base64_encode(std::string_view bytes);
// Ignores white space. Empty when the text is not base64.
std::optional<std::string> base64_decode(std::string_view text);

}  // namespace ovenbird
