#include "model/resources.h"

#include <algorithm>

#include "model/facts.h"

namespace reckon {

Resources::Resources(const Json& amounts) {
  for (const Json& amount : amounts.Members()) Add(amount.key(), amount.Int().value_or(0));
}

std::string Resources::ToString() const {
  std::string text;
  for (const auto& [name, amount] : entries_)
    text += (text.empty() ? "" : ", ") + ReadableQuantity(name, Saturated(amount)) + ' ' + name;
  return text.empty() ? "nothing" : text;
}

Int128 Resources::operator[](std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found == entries_.end() ? 0 : found->amount;
}

void Resources::Add(std::string_view name, Int128 amount) {
  if (amount == 0) return;
  const auto at = std::ranges::lower_bound(entries_, name, std::less<>(), &Entry::name);
  if (at == entries_.end() || at->name != name) {
    entries_.insert(at, {std::string(name), amount});
  } else {
    at->amount += amount;
    if (at->amount == 0) entries_.erase(at);
  }
}

void Resources::Add(const Resources& other, int sign) {
  for (const auto& [name, amount] : other) Add(name, sign * amount);
}

void Resources::Add(const Amounts* amounts, int sign) {
  for (const fb::Amount* amount : Each(amounts)) {
    Add(Text(amount->name()), sign * (Int128{amount->high()} << 64 | amount->low()));
  }
}

void Resources::Max(const Resources& other) {
  for (const auto& [name, amount] : other) Set(name, std::max(amount, (*this)[name]));
}

}  // namespace reckon
