#include "ingest/read/credential_names.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/text.h"

namespace reckon {
namespace {

// Each list has a space before and after every word.
constexpr std::string_view kSwitchWords = " no use enable disable skip require ask prompt show print has allow ";
// After a password's name, these make it a pointer to one or a rule about one.
constexpr std::string_view kAboutPassword =
    " file filename path dir name secret key env var stdin fd command cmd url uri arn id length len min max policy "
    "type mode method required enabled auth authentication encryption encoder reset expiry timeout prompt field ";
// After any credential's name, these only say which one it is, or in what form.
constexpr std::string_view kQualifiers =
    " value string str data json b base raw plain pem hex header read write ro rw old new prod production dev staging "
    "test primary secondary ";
// A language model's tokens.
constexpr std::string_view kBeforeOtherToken =
    " eos bos eot eod pad padding unk sep cls mask stop start end special max min num n per to next first last image "
    "video audio placeholder initializer ";
// The name of a Kubernetes Secret.
constexpr std::string_view kBeforeSecretName = " pull tls cert certificate ca existing kube kubernetes password ";
constexpr std::string_view kBeforeOtherPass = " forward backward first second single one two multi by per proxy ";
constexpr std::string_view kBeforeSecretKey =
    " api access secret private license licence account encryption master signing auth ssh app application client "
    "subscription session shared storage service admin deploy hmac jwt aes fernet wandb openai anthropic hf ";
constexpr std::string_view kCredentialWords =
    " apikey accesskey secretkey privatekey authkey authtoken accesstoken apitoken hftoken clientsecret credential "
    "credentials creds authorization cookie bearer jwt requirepass masterauth sshpass ";

bool IsAmong(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

bool IsUpper(char byte) { return byte >= 'A' && byte <= 'Z'; }
bool IsLower(char byte) { return byte >= 'a' && byte <= 'z'; }

// The runs of letters in `name`, split where camelCase starts a word, as the same parts of `lowered`.
std::vector<std::string_view> WordsOf(std::string_view name, std::string_view lowered) {
  std::vector<std::string_view> words;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= name.size(); ++at) {
    const bool letter = at < name.size() && IsLower(lowered[at]);
    const bool hump = letter && at > start && IsUpper(name[at]) &&
                      (IsLower(name[at - 1]) || (at + 1 < name.size() && IsLower(name[at + 1])));
    if (letter && !hump) continue;
    if (at > start) words.push_back(lowered.substr(start, at - start));
    start = letter ? at : at + 1;
  }
  return words;
}

// Spares most names the split into words. Every credential's name has one of these, in any case: "cre" is in "secret"
// too.
bool HasTellingPart(std::string_view name) {
  // The last four bytes, with the bit of lower case set.
  std::uint32_t recent = 0;
  constexpr auto kPacked = [](std::string_view part) {
    std::uint32_t bytes = 0;
    for (const char byte : part) bytes = bytes << 8 | static_cast<unsigned char>(byte) | 0x20;
    return bytes;
  };
  for (const char byte : name) {
    recent = recent << 8 | kPacked({&byte, 1});
    switch (recent & 0xff'ffff) {
      case kPacked("pas"):
      case kPacked("tok"):
      case kPacked("cre"):
      case kPacked("key"):
      case kPacked("pat"):
      case kPacked("uth"):
      case kPacked("coo"):
      case kPacked("bea"):
      case kPacked("jwt"):
        return true;
      default:
        if ((recent & 0xffff) == kPacked("pw")) return true;
    }
  }
  return false;
}

bool NamesPassword(std::span<const std::string_view> words) {
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    if (word->ends_with("password") || word->ends_with("passwd") || *word == "passphrase") return true;
    if (IsAmong(*word, kAboutPassword)) return false;
  }
  return false;
}

bool IsVariable(std::string_view text) {
  const auto plain = [](char byte) { return IsUpper(byte) || byte == '_' || (byte >= '0' && byte <= '9'); };
  if (text.size() > 1 && text[0] == '$' && std::ranges::all_of(text.substr(1), plain)) return IsUpper(text[1]);
  const auto encloses = [text](std::string_view open, std::string_view close) {
    return text.starts_with(open) && text.ends_with(close) && text.find(close) == text.size() - close.size();
  };
  return encloses("$(", ")") || encloses("{{", "}}") ||
         (encloses("${", "}") && text.find(":-") == std::string_view::npos);
}

// Base64 may start with a slash too, but hardly with a folder's name.
bool IsPath(std::string_view text) {
  if (text.starts_with("./") || text.starts_with("../") || text.starts_with("~/")) return true;
  const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_", 1);
  return text.starts_with('/') && end > 3 && end < text.size() && (text[end] == '/' || text[end] == '.');
}

}  // namespace

bool NamesCredential(std::string_view name) {
  if (!HasTellingPart(name)) return false;
  const std::string lowered = Lowered(name);
  std::vector<std::string_view> words = WordsOf(name, lowered);
  if (words.empty() || std::ranges::find(words, "ref") != words.end()) return false;
  // ALLOW_EMPTY_PASSWORD=yes is told by its value, but what follows --no-password is no value at all.
  if (name.starts_with('-') && IsAmong(words.front(), kSwitchWords)) return false;
  if (NamesPassword(words)) return true;
  while (words.size() > 1 && IsAmong(words.back(), kQualifiers)) words.pop_back();
  const std::string_view last = words.back();
  const std::string_view before = words.size() > 1 ? words[words.size() - 2] : "";
  if (last == "token") return !IsAmong(before, kBeforeOtherToken);
  // The digit in k8s ends a word.
  if (last == "secret") return !IsAmong(before, kBeforeSecretName) && before != "s";
  if (last == "pass") return !IsAmong(before, kBeforeOtherPass);
  if (last == "key") return IsAmong(before, kBeforeSecretKey);
  if (last == "keys") return before == "api";
  if (last == "pwd" || last == "pw") return name != "PWD";
  if (last == "pat") return !before.empty();
  if (last == "auth") return IsAmong(before, " basic redis rediscli x ");
  return IsAmong(last, kCredentialWords);
}

bool IsHarmless(std::string_view value) {
  value = Trimmed(value);
  const std::size_t space = value.find(' ');
  if (space != std::string_view::npos && IsAmong(Lowered(value.substr(0, space)), " bearer basic token "))
    return IsVariable(value.substr(space + 1));
  return value.empty() || IsVariable(value) || IsPath(value) ||
         (value.size() <= 5 && IsAmong(Lowered(value), " true false yes no on off none null 0 1 "));
}

}  // namespace reckon
