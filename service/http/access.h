// Who may do what. docs/operations.md describes it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "service/http/exchange.h"

namespace reckon {

enum class Scope : std::uint8_t { kOpen, kRead, kReserve, kIngest };

std::string_view ScopeName(Scope scope);

// Immutable.
class Access {
 public:
  // Without a `token_file`, everyone has every scope. `hosts` are the names that such a server may be reached by.
  // Throws kBadInput, with the line but never a token.
  Access(const std::string& token_file, const std::vector<std::string>& hosts);

  // Whether its token file names no one.
  bool RefusesAll() const { return !open_ && grants_.empty(); }
  // Throws kUnauthorized and kForbidden.
  void Check(Scope needed, const Request& request) const;

 private:
  void RefuseOtherOrigins(const Request& request) const;

  bool open_;
  // By a token's hash, or by "cn=" and a certificate's name.
  std::map<std::string, std::set<Scope>> grants_;
  std::set<std::string> hosts_{"localhost"};
};

}  // namespace reckon
