#include "model/quantity.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace reckon {
namespace {

constexpr Int128 kNanosPerUnit = 1'000'000'000;
constexpr std::int64_t kInt64Max = std::numeric_limits<std::int64_t>::max();
constexpr std::string_view kBinaryLetters = "KMGTPE";
// Each letter is a thousand times the one before it; the space stands for no suffix.
constexpr std::string_view kDecimalLetters = "num kMGTPE";

struct Scale {
  std::int64_t power_of_ten = 0;
  std::size_t power_of_1024 = 0;
};

std::optional<Scale> ParseSuffix(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  if (const auto at = kDecimalLetters.find(suffix[0]); suffix.size() == 1 && at != std::string_view::npos) {
    return Scale{.power_of_ten = 3 * (static_cast<std::int64_t>(at) - 3)};
  }
  if (const auto at = kBinaryLetters.find(suffix[0]); suffix.substr(1) == "i" && at != std::string_view::npos) {
    return Scale{.power_of_1024 = at + 1};
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return std::nullopt;
  suffix.remove_prefix(suffix.substr(1).starts_with('+') && !suffix.substr(2).starts_with('-') ? 2 : 1);
  const auto exponent = ParseNumber<std::int32_t>(suffix);
  return exponent ? std::optional(Scale{.power_of_ten = *exponent}) : std::nullopt;
}

void MultiplyBy1024(std::string& digits) {
  int carry = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    carry += (*digit - '0') * 1024;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

// digits x 10^exponent, rounded up.
Int128 Shifted(std::string_view digits, std::int64_t exponent) {
  const auto whole = static_cast<std::size_t>(std::clamp(std::ssize(digits) + exponent, 0L, std::ssize(digits)));
  Int128 value = 0;
  for (const char digit : digits.substr(0, whole)) value = std::min(value * 10 + (digit - '0'), kNanosMax);
  if (digits.find_first_not_of('0', whole) != std::string_view::npos) ++value;
  for (; exponent > 0 && value > 0 && value < kNanosMax; --exponent) value *= 10;
  return std::min(value, kNanosMax);
}

std::string WithLargestSuffix(std::int64_t value, std::int64_t base, std::string_view letters, std::string_view tail) {
  std::size_t power = 0;
  for (; value % base == 0 && power < letters.size(); ++power) value /= base;
  return power == 0 ? std::to_string(value) : fmt::format("{}{}{}", value, letters[power - 1], tail);
}

}  // namespace

std::optional<Int128> ParseQuantity(std::string_view text) {
  text = Trimmed(text);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const auto in_number = [](char byte) { return (byte >= '0' && byte <= '9') || byte == '.'; };
  const std::string_view number(text.begin(), std::ranges::find_if_not(text, in_number));
  const std::size_t point = number.find('.');
  const std::string_view fraction = point == std::string_view::npos ? "" : number.substr(point + 1);
  std::string digits = std::string(number.substr(0, point)).append(fraction);
  const auto scale = ParseSuffix(text.substr(number.size()));
  if (!scale || digits.empty() || fraction.find('.') != std::string_view::npos) return std::nullopt;

  // Only a fraction can be rounded, and so needs multiplying first, digit by digit.
  std::size_t powers_left = scale->power_of_1024;
  for (; powers_left > 0 && !fraction.empty(); --powers_left) MultiplyBy1024(digits);
  Int128 nanos = Shifted(digits, scale->power_of_ten + 9 - std::ssize(fraction));
  for (; powers_left > 0; --powers_left) nanos = std::min(nanos, kInt64Max * kNanosPerUnit) * 1024;
  if (scale->power_of_1024 > 0) nanos = std::min(nanos, kInt64Max * kNanosPerUnit);
  return negative ? -nanos : nanos;
}

Int128 ToUnits(std::string_view resource, Int128 nanos) {
  const Int128 unit = resource == "cpu" ? kNanosPerUnit / 1000 : kNanosPerUnit;
  return (nanos + unit - 1) / unit;
}

bool CountsBytes(std::string_view resource) {
  return resource == "memory" || resource.ends_with("storage") || resource.starts_with("hugepages-");
}

std::string FormatQuantity(std::string_view resource, std::int64_t units) {
  if (units == 0) return "0";
  if (resource == "cpu") return units % 1000 == 0 ? std::to_string(units / 1000) : fmt::format("{}m", units);
  if (!CountsBytes(resource)) return std::to_string(units);
  return std::min(WithLargestSuffix(units, 1024, kBinaryLetters, "i"),
                  WithLargestSuffix(units, 1000, kDecimalLetters.substr(4), ""),
                  [](const std::string& a, const std::string& b) { return a.size() < b.size(); });
}

std::string ReadableQuantity(std::string_view resource, std::int64_t units) {
  constexpr std::size_t kLengthMax = 6;
  std::string exact = FormatQuantity(resource, units);
  if (exact.size() <= kLengthMax || !CountsBytes(resource)) return exact;
  auto scaled = static_cast<double>(units) / 1024;
  std::string_view letters = "KMGTPE";
  for (; std::abs(scaled) >= 1024; letters.remove_prefix(1)) scaled /= 1024;
  return fmt::format("{:.1f}{}i", scaled, letters.front());
}

std::int64_t Saturated(Int128 value) {
  return static_cast<std::int64_t>(std::clamp<Int128>(value, -kInt64Max, kInt64Max));
}

}  // namespace reckon
