// Who may do what. docs/operations.md describes it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/http/exchange.h"

namespace reckon {

enum class Scope : std::uint8_t { kOpen, kRead, kReserve, kIngest, kMetrics };

std::string_view ScopeName(Scope scope);

// Immutable.
class Access {
 public:
  // Without a `token_file`, the Unix `users` have every scope, or everyone has if there is no such set. `hosts` are the
  // names that such a server may be reached by. Throws kBadInput, with the line but never a token.
  Access(const std::string& token_file, const std::vector<std::string>& hosts,
         std::optional<std::set<uid_t>> users = {});

  // Whether its token file names no one.
  bool RefusesAll() const { return !open_ && grants_.empty(); }
  // Throws kUnauthorized and kForbidden.
  void Check(Scope needed, const Request& request) const;
  // The same, but a known caller that only lacks the scope gets false.
  bool Grants(Scope needed, const Request& request) const;

 private:
  void RefuseOtherOrigins(const Request& request) const;
  void RefuseOtherUsers(const Request& request) const;

  bool open_;
  std::optional<std::set<uid_t>> users_;
  // By a token's hash, or by "cn=" and a certificate's name.
  std::map<std::string, std::set<Scope>> grants_;
  std::set<std::string> hosts_{"localhost"};
};

}  // namespace reckon
