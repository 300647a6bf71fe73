#include "api/http/exchange.h"

#include <algorithm>

#include "base/text.h"
#include "ingest/limits.h"

namespace reckon {
namespace {

constexpr std::size_t kBodyBytesMax = std::size_t{64} << 20;

template <typename Parse>
auto Parsed(std::string_view name, const std::string& text, std::string_view form, const Parse& parse) {
  auto value = parse(text);
  if (!text.empty() && !value) throw Error(ErrorCode::kBadInput, "{} is {}, but must be {}", name, Quoted(text), form);
  return value;
}

}  // namespace

std::string Request::Required(std::string_view name, std::string_view example) const {
  std::string text = Text(name);
  if (text.empty()) throw Error(ErrorCode::kBadInput, "{0} is missing; add one such as {0}={1}", name, example);
  return text;
}

std::string Request::Text(std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Parameters::value_type::first);
  return found == parameters.end() ? "" : found->second;
}

std::optional<std::uint64_t> Request::Number(std::string_view name) const {
  return Parsed(name, Text(name), "a whole number", ParseNumber<std::uint64_t>);
}

std::string Request::OneOf(std::string_view name, const std::vector<std::string_view>& choices) const {
  std::string value = Text(name);
  if (value.empty() || choices.empty()) return value;
  const auto found = std::ranges::find(choices, Lowered(value), Lowered);
  if (found != choices.end()) return std::string(*found);
  throw Error(ErrorCode::kBadInput, "there is no {} {}; use {}", name, Quoted(value),
              Joined({choices.begin(), choices.end()}, ", "));
}

bool Request::Flag(std::string_view name) const {
  const auto parse = [](std::string_view text) -> std::optional<bool> {
    if (text == "true" || text == "1") return true;
    return text == "false" || text == "0" ? std::optional(false) : std::nullopt;
  };
  // Python's Kubernetes client writes True.
  return Parsed(name, Lowered(Text(name)), "true or false", parse).value_or(false);
}

std::optional<Duration> Request::Period(std::string_view name) const {
  const auto parse = [](const std::string& text) {
    return ParseDuration(ParseNumber<std::uint32_t>(text) ? text + 's' : text);
  };
  return Parsed(name, Text(name), "a duration such as 30s, 5m or 2d", parse);
}

JsonBody::JsonBody(const Request& request, InputBudget& budget)
    : arriving_(&budget.arriving), parsing_(&budget.parsing) {
  std::string text;
  std::array<char, 32'768> buffer;
  while (const std::size_t size = request.body(buffer)) {
    if (text.size() > kSmallValueBytes) arriving_.Resize(2 * (text.size() + size));
    if (text.append(buffer.data(), size).size() <= kBodyBytesMax) continue;
    throw Error(ErrorCode::kTooLarge,
                "the body is longer than {} MiB; send less at a time, or set nodeCacheCapable for an extender",
                kBodyBytesMax >> 20);
  }
  if (text.size() > kSmallValueBytes) parsing_.Resize(text.size());
  root_ = parser_.Parse(text);
  if (root_.type() != Json::Type::kObject) throw Error(ErrorCode::kBadInput, "the body is not a JSON object; send one");
}

JsonWriter Reply::BeginError(const Error& error) {
  status = HttpStatus(error.code());
  content_type = "application/json";
  if (error.code() == ErrorCode::kUnauthorized) headers.emplace_back("WWW-Authenticate", "Bearer");
  body.clear();
  JsonWriter json(body);
  json.BeginObject().Key("error").BeginObject().Member("code", ErrorName(error.code())).Member("message", error.what());
  if (error.line()) json.Member("line", *error.line());
  json.EndObject();
  return json;
}

void Reply::SetError(const Error& error) {
  BeginError(error).EndObject();
  if (write_error == nullptr) return;
  body.clear();
  JsonWriter json(body);
  write_error(status, error.what(), json);
}

}  // namespace reckon
