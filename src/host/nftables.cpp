#include "host/nftables.hpp"

#include <nftables/libnftables.h>

#include <filesystem>
#include <memory>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::host {
namespace {

struct Outcome {
  bool ok;
  std::string text;
};

Outcome run(const std::string& commands) {
  const std::unique_ptr<nft_ctx, decltype(&nft_ctx_free)> context(nft_ctx_new(NFT_CTX_DEFAULT), nft_ctx_free);
  nft_ctx_buffer_output(context.get());
  nft_ctx_buffer_error(context.get());
  const bool ok = nft_run_cmd_from_buffer(context.get(), commands.c_str()) == 0;
  return {ok, ok ? nft_ctx_get_output_buffer(context.get()) : nft_ctx_get_error_buffer(context.get())};
}

std::string receipt_for(const std::string& body) {
  const auto digest = sha256(body + run("list table inet ovenbird").text);
  return {digest.begin(), digest.end()};
}

}  // namespace

bool ensure_nftables(const std::string& body, const std::string& receipt_path) {
  if (std::filesystem::exists(receipt_path) && read_file(receipt_path) == receipt_for(body)) return false;
  // Adding the table first lets the delete succeed when there is none.
  const Outcome outcome =
      run("add table inet ovenbird\ndelete table inet ovenbird\ntable inet ovenbird {\n" + body + "}\n");
  if (!outcome.ok)
    fail("nftables refused our table: {}", join(split(outcome.text.substr(0, 400), '\n'), " "));
  replace_file(receipt_path, receipt_for(body), 0600);
  return true;
}

}  // namespace ovenbird::host
