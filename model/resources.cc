#include "model/resources.h"

#include <algorithm>
#include <utility>

#include "model/facts.h"

namespace reckon {
namespace {

// Adds a run of amounts, which come in the order of their names, and shifts the entries at most once for all of them.
class RunAdder {
 public:
  explicit RunAdder(std::vector<Resources::Entry>& entries) : entries_(entries), known_(std::ssize(entries)) {}

  void Add(std::string_view name, Int128 amount) {
    const auto end = entries_.begin() + known_;
    auto at = entries_.begin() + next_;
    // Most runs have the very names that the sum has.
    if (at == end || at->name != name)
      at = std::ranges::lower_bound(entries_.begin(), end, name, std::less<>(), &Resources::Entry::name);
    if (at != end && at->name == name) {
      next_ = at - entries_.begin() + 1;
      at->amount += amount;
      emptied_ |= at->amount == 0;
    } else if (amount != 0) {
      entries_.push_back({std::string(name), amount});
    }
  }

  void Finish() {
    if (known_ > 0 && known_ < std::ssize(entries_))
      std::ranges::inplace_merge(entries_, entries_.begin() + known_, {}, &Resources::Entry::name);
    if (emptied_) std::erase_if(entries_, [](const Resources::Entry& entry) { return entry.amount == 0; });
  }

 private:
  std::vector<Resources::Entry>& entries_;
  std::ptrdiff_t known_;
  std::ptrdiff_t next_ = 0;
  bool emptied_ = false;
};

std::vector<Resources::Entry> EntriesOf(const Json& amounts) {
  std::vector<Resources::Entry> entries;
  for (const Json& amount : amounts.EachMember())
    entries.push_back({std::string(amount.key()), amount.Int().value_or(0)});
  return entries;
}

}  // namespace

bool SameAmounts(const Amounts* a, const Amounts* b) {
  return std::equal(Each(a).begin(), Each(a).end(), Each(b).begin(), Each(b).end(),
                    [](const fb::Amount* x, const fb::Amount* y) {
                      return x->low() == y->low() && x->high() == y->high() && Text(x->name()) == Text(y->name());
                    });
}

Resources::Resources(const Json& amounts) : Resources(EntriesOf(amounts)) {}

Resources::Resources(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::ranges::sort(entries_, {}, &Entry::name);
  for (std::size_t at = 1; at < entries_.size(); ++at) {
    if (entries_[at].name == entries_[at - 1].name) entries_[at].amount += std::exchange(entries_[at - 1].amount, 0);
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.amount == 0; });
}

std::string Resources::ToString() const {
  std::string text;
  for (const auto& [name, amount] : entries_)
    text += (text.empty() ? "" : ", ") + ReadableQuantity(name, Saturated(amount)) + ' ' + name;
  return text.empty() ? "nothing" : text;
}

Int128 Resources::operator[](std::string_view name) const {
  // Most have a few names, of different lengths, so that only the right one is compared.
  constexpr std::size_t kFewEntries = 12;
  if (entries_.size() <= kFewEntries) {
    const auto found = std::ranges::find(entries_, name, &Entry::name);
    return found == entries_.end() ? 0 : found->amount;
  }
  const auto found = std::ranges::lower_bound(entries_, name, std::less<>(), &Entry::name);
  return found == entries_.end() || found->name != name ? 0 : found->amount;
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
  RunAdder adder(entries_);
  for (const auto& [name, amount] : other) adder.Add(name, sign * amount);
  adder.Finish();
}

void Resources::Add(const Amounts* amounts, int sign) {
  RunAdder adder(entries_);
  for (const fb::Amount* amount : Each(amounts)) {
    adder.Add(Text(amount->name()), sign * (Int128{amount->high()} << 64 | amount->low()));
  }
  adder.Finish();
}

void Resources::Max(const Resources& other) {
  std::vector<Entry> lacking;
  for (const auto& [name, amount] : other) lacking.push_back({name, std::max<Int128>(amount - (*this)[name], 0)});
  Add(Resources(std::move(lacking)));
}

flatbuffers::Offset<Amounts> PutAmounts(flatbuffers::FlatBufferBuilder& builder, const Resources& resources) {
  std::vector<flatbuffers::Offset<fb::Amount>> amounts;
  for (const auto& [name, amount] : resources) {
    amounts.push_back(fb::CreateAmount(builder, PutText(builder, name), static_cast<std::uint64_t>(amount),
                                       static_cast<std::int64_t>(amount >> 64)));
  }
  return PutVector(builder, amounts);
}

}  // namespace reckon
