#include "api/http/access.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace reckon {
namespace {

constexpr auto kScopeNames = std::to_array<std::string_view>({"open", "read", "reserve", "ingest", "metrics"});
constexpr std::string_view kCertificatePrefix = "cn=";
constexpr std::size_t kTokenLengthMin = 16;

// Tokens are compared by hash, so that the time taken does not reveal how much of a guess is right.
std::string Hashed(std::string_view token) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), hash.data());
  return '#' + std::string(hash.begin(), hash.end());
}

bool IsAddress(std::string_view host) {
  return host.starts_with('[') || host.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

std::string_view ScopeName(Scope scope) { return kScopeNames.at(static_cast<std::size_t>(scope)); }

Access::Access(const std::string& token_file, const std::vector<std::string>& hosts,
               std::optional<std::set<uid_t>> users)
    : open_(token_file.empty()), users_(std::move(users)) {
  for (const std::string& host : hosts) hosts_.insert(Lowered(host));
  if (open_) return;
  const std::string text = ReadFile(token_file);
  for (const auto& [number, line] : SettingLines(text)) {
    const std::string where = fmt::format("{}, line {}", Printable(token_file), number);
    const std::size_t space = std::min(line.find_first_of(" \t"), line.size());
    const std::string_view who = line.substr(0, space);
    const bool certificate = Lowered(who).starts_with(kCertificatePrefix) && who.size() > kCertificatePrefix.size();
    const auto plain = [](char byte) { return byte > ' ' && byte < 0x7f; };
    if (!certificate && (who.size() < kTokenLengthMin || !std::ranges::all_of(who, plain)))
      throw Error(ErrorCode::kBadInput,
                  "{}: a token needs at least {} characters of ASCII; make one with `openssl rand -hex 16`", where,
                  kTokenLengthMin);
    std::set<Scope>& scopes =
        grants_[certificate ? std::string(kCertificatePrefix).append(who.substr(kCertificatePrefix.size()))
                            : Hashed(who)];
    const std::vector<std::string_view> names = Split(line.substr(space, line.find('#', space) - space), ',');
    for (const std::string_view name : names)
      scopes.insert(static_cast<Scope>(std::ranges::find(kScopeNames, Trimmed(name)) - kScopeNames.begin()));
    if (names.empty() || *scopes.begin() < Scope::kRead || *scopes.rbegin() > Scope::kMetrics)
      throw Error(ErrorCode::kBadInput,
                  "{}: write a token or cn=NAME, a space, and some of read,reserve,ingest,metrics", where);
    if (scopes.contains(Scope::kRead)) scopes.insert(Scope::kMetrics);
  }
}

void Access::RefuseOtherOrigins(const Request& request) const {
  const std::string host = Lowered(request.header("Host"));
  const std::string origin = Lowered(request.header("Origin"));
  const std::string_view site = request.header("Sec-Fetch-Site");
  // Sec-Fetch-Site is preferred to Origin, because it stays right behind a proxy that rewrites Host.
  const bool foreign =
      site.empty() ? !origin.empty() && !origin.ends_with("://" + host) : site != "same-origin" && site != "none";
  if (foreign)
    throw Error(ErrorCode::kForbidden,
                "a web page of another origin may not use this server; open its own console, or use a program");
  // With DNS rebinding, a foreign page looks like one of this origin. It has no token, so only an open server is at
  // risk.
  const std::string name = host.substr(0, host.find(':'));
  if (open_ && !IsAddress(name) && !hosts_.contains(name))
    throw Error(ErrorCode::kForbidden,
                "this server has no tokens, so it does not answer to the name {}; use its address, or start it with "
                "--allow-host",
                Quoted(name));
}

void Access::RefuseOtherUsers(const Request& request) const {
  if (!users_ || (request.user && users_->contains(*request.user))) return;
  if (!request.user)
    throw Error(ErrorCode::kForbidden,
                "this server has no tokens, so it serves only its own Unix user and root, and the kernel does not say "
                "who holds this connection; start it with --token-file, or --allow-unauthenticated to serve anyone");
  throw Error(ErrorCode::kForbidden,
              "this server has no tokens, so it serves only its own Unix user and root, and you are uid {0}; start it "
              "with --allow-user {0}, with --token-file, or with --allow-unauthenticated to serve anyone",
              *request.user);
}

void Access::Check(Scope needed, const Request& request) const {
  if (needed == Scope::kOpen || Grants(needed, request)) return;
  throw Error(ErrorCode::kForbidden, "this needs the scope {}; use a token or certificate that has it",
              ScopeName(needed));
}

bool Access::Grants(Scope needed, const Request& request) const {
  RefuseOtherOrigins(request);
  if (open_) {
    RefuseOtherUsers(request);
    return true;
  }
  constexpr std::string_view kBearer = "bearer ";
  const std::string_view header = request.header("Authorization");
  const bool bearer = Lowered(header.substr(0, kBearer.size())) == kBearer;
  const auto grant = grants_.find(bearer ? Hashed(Trimmed(header.substr(kBearer.size())))
                                         : std::string(kCertificatePrefix) + request.client_name);
  if (grant == grants_.end() && !bearer && !request.client_name.empty()) {
    throw Error(ErrorCode::kUnauthorized,
                "this server does not know the certificate {}; add it to the token file as cn=NAME",
                Quoted(request.client_name));
  }
  if (grant == grants_.end()) {
    throw Error(
        ErrorCode::kUnauthorized, "{}; send one as `Authorization: Bearer`, or set RECKON_TOKEN",
        bearer ? "this server does not know that token" : "this server needs a token or a known client certificate");
  }
  return grant->second.contains(needed);
}

}  // namespace reckon
