#include "base/digest.hpp"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <memory>

#include "base/error.hpp"

namespace ovenbird {

std::array<std::uint8_t, 32> sha256(std::string_view data) {
  // Looking the algorithm up costs more than hashing a short name.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::array<std::uint8_t, 32> digest{};
  if (EVP_Digest(data.data(), data.size(), digest.data(), nullptr, algorithm, nullptr) != 1) {
    fail("OpenSSL offers no SHA-256");
  }
  return digest;
}

std::string sha256_hex(std::string_view data) { return fmt::format("{:02x}", fmt::join(sha256(data), "")); }

std::string base64_encode(std::string_view bytes) {
  std::string out((bytes.size() + 2) / 3 * 4 + 1, '\0');
  out.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data()),
                             reinterpret_cast<const unsigned char*>(bytes.data()),
                             static_cast<int>(bytes.size())));
  return out;
}

std::optional<std::string> base64_decode(std::string_view text) {
  // OpenSSL takes a dash for the end of the data, which would let plain PEM pass as empty.
  if (text.find('-') != std::string_view::npos) return std::nullopt;
  const std::unique_ptr<EVP_ENCODE_CTX, decltype(&EVP_ENCODE_CTX_free)> context(EVP_ENCODE_CTX_new(),
                                                                                EVP_ENCODE_CTX_free);
  std::string out(text.size() + 3, '\0');
  auto* target = reinterpret_cast<unsigned char*>(out.data());
  int length = 0;
  int rest = 0;
  EVP_DecodeInit(context.get());
  if (EVP_DecodeUpdate(context.get(), target, &length, reinterpret_cast<const unsigned char*>(text.data()),
                       static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(context.get(), target + length, &rest) < 0) {
    return std::nullopt;
  }
  out.resize(static_cast<std::size_t>(length) + rest);
  return out;
}

}  // namespace ovenbird
