#include "inspect/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <span>

#include "base/text.hpp"

namespace ovenbird::inspect {
namespace {

std::size_t letters_in(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  for (const unsigned char byte : text) {
    const bool is_c1 = out.ends_with('\xc2') && byte < 0xa0;
    if (is_c1) out.pop_back();
    out += byte < ' ' || byte == 0x7f || is_c1 ? ' ' : static_cast<char>(byte);
  }
  return out;
}

std::string html(std::string_view text) { return escaped(printable(text), "\"'&<>", "&#{};"); }

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  return table(rows, true, widths);
}

std::string table(const std::vector<std::vector<std::string>>& rows, bool has_heads,
                  std::vector<std::size_t>& widths) {
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], letters_in(row[at]));
  }
  std::string out;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at)
      line += printable(row[at]) + std::string(widths[at] - letters_in(row[at]) + 2, ' ');
    line.erase(line.find_last_not_of(' ') + 1);
    out += (has_heads && out.empty() ? styled(kBold, line) : line) + "\n";
  }
  return out;
}

std::string pretty(const json::value& value, int depth) {
  const std::string indent = "\n" + std::string(2 * static_cast<std::size_t>(depth), ' ');
  const auto block = [&](char open, const auto& items, char close, const auto& to_text) {
    return open + join(items, ",", [&](const auto& item) { return indent + "  " + to_text(item); }) + indent +
           close;
  };
  if (value.is_array() && !value.get_array().empty())
    return block('[', value.get_array(), ']',
                 [&](const json::value& item) { return pretty(item, depth + 1); });
  if (!value.is_object() || value.get_object().empty()) return json::serialize(value);
  return block('{', value.get_object(), '}', [&](const json::key_value_pair& field) {
    return json::serialize(json::string(field.key())) + ": " + pretty(field.value(), depth + 1);
  });
}

std::string styled(std::string_view style, std::string_view text) {
  static const bool is_wanted = isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty();
  return is_wanted ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void print_note(std::string_view text) { std::fprintf(stderr, "! %s\n", printable(text).c_str()); }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string some_of(const std::vector<std::string>& names, std::size_t most) {
  if (names.size() <= most) return join(names, ", ");
  return fmt::format("{} and {} more", join(std::span(names).first(most), ", "), names.size() - most);
}

}  // namespace ovenbird::inspect
