// What never changes about an object.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace reckon {

class Identity {
 public:
  Identity(std::string_view kind, std::string_view scope, std::string_view name, std::string_view uid)
      : name_at_(scope.size() + 1), kind_at_(name_at_ + name.size() + 1), uid_at_(kind_at_ + kind.size() + 1) {
    key_.reserve(uid_at_ + uid.size());
    ((key_.append(scope) += '\0').append(name) += '\0').append(kind).append(1, '\0').append(uid);
  }

  // Kind.group, or Kind in the core group.
  std::string_view kind() const { return key().substr(kind_at_, uid_at_ - kind_at_ - 1); }
  // The namespace, or empty.
  std::string_view scope() const { return key().substr(0, name_at_ - 1); }
  std::string_view name() const { return key().substr(name_at_, kind_at_ - name_at_ - 1); }
  std::string_view uid() const { return key().substr(uid_at_); }

  // Orders objects by namespace, name, kind and UID.
  std::string_view key() const { return key_; }
  // The start of key() that incarnations of one name share.
  std::string_view name_key() const { return key().substr(0, kind_at_); }

 private:
  std::string key_;
  std::uint32_t name_at_;
  std::uint32_t kind_at_;
  std::uint32_t uid_at_;
};

using IdentityPtr = std::shared_ptr<const Identity>;

}  // namespace reckon
