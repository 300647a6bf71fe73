// Reading facts.fbs, whose strings and vectors are null when absent.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "model/facts_generated.h"

namespace reckon {

using Phase = fb::Phase;
using Labels = flatbuffers::Vector<flatbuffers::Offset<fb::Label>>;
using Strings = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

inline bool IsTerminal(Phase phase) { return phase == Phase::Succeeded || phase == Phase::Failed; }

inline std::string_view Text(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

inline std::string_view Bytes(const flatbuffers::Vector<std::uint8_t>* bytes) {
  return bytes == nullptr ? std::string_view()
                          : std::string_view(reinterpret_cast<const char*>(bytes->data()), bytes->size());
}

// For range-for over a vector that may be absent.
template <typename T>
const flatbuffers::Vector<T>& Each(const flatbuffers::Vector<T>* vector) {
  alignas(8) static constexpr std::array<char, 8> kZeroLength{};
  return vector != nullptr ? *vector : *reinterpret_cast<const flatbuffers::Vector<T>*>(kZeroLength.data());
}

// The root of `bytes` if they are a well-formed FlatBuffer, else null. REQUIRES: `bytes` are aligned to 8.
template <typename Root>
const Root* Verified(std::string_view bytes) {
  constexpr flatbuffers::uoffset_t kDepthMax = 16;
  constexpr flatbuffers::uoffset_t kTablesMax = 1U << 30;
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), kDepthMax,
                                 kTablesMax);
  return verifier.VerifyBuffer<Root>() ? flatbuffers::GetRoot<Root>(bytes.data()) : nullptr;
}

// Leaves an empty string out of the buffer.
inline flatbuffers::Offset<flatbuffers::String> PutText(flatbuffers::FlatBufferBuilder& builder,
                                                        std::string_view text) {
  return text.empty() ? 0 : builder.CreateString(text.data(), text.size());
}

// Leaves an empty vector out of the buffer.
template <typename T>
flatbuffers::Offset<flatbuffers::Vector<T>> PutVector(flatbuffers::FlatBufferBuilder& builder,
                                                      const std::vector<T>& items) {
  return items.empty() ? 0 : builder.CreateVector(items);
}

// Nests one FlatBuffer in another, aligned so that it can be read in place.
inline flatbuffers::Offset<flatbuffers::Vector<std::uint8_t>> PutNested(flatbuffers::FlatBufferBuilder& builder,
                                                                        std::string_view bytes) {
  builder.ForceVectorAlignment(bytes.size(), 1, 8);
  return builder.CreateVector(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

// The bytes of the buffer whose root is `root`. They last until the builder is used again.
template <typename Root>
std::string_view Finished(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<Root> root) {
  builder.Finish(root);
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

// An immutable copy of one message's facts, shared by the fold and the rows.
class SharedFacts {
 public:
  SharedFacts() = default;
  // REQUIRES: `bytes` are well-formed facts.
  explicit SharedFacts(std::string_view bytes)
      : words_(std::make_shared_for_overwrite<std::uint64_t[]>((bytes.size() + 7) / 8)), size_(bytes.size()) {
    std::memcpy(words_.get(), bytes.data(), size_);
  }

  const fb::Facts* operator->() const { return fb::GetFacts(words_.get()); }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(words_.get()), size_}; }
  explicit operator bool() const { return words_ != nullptr; }

 private:
  std::shared_ptr<std::uint64_t[]> words_;
  std::size_t size_ = 0;
};

}  // namespace reckon
