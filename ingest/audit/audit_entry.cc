#include "ingest/audit/audit_entry.h"

#include <boost/url/pct_string_view.hpp>
#include <type_traits>

#include "base/packed.h"
#include "base/text.h"
#include "model/message.h"

namespace reckon {
namespace {

void VisitEntryFields(auto& entry, const auto& visit) {
  const auto each = [&](auto&... fields) { (visit(fields), ...); };
  each(entry.act, entry.received, entry.finished, entry.id, entry.user, entry.verb, entry.api_version, entry.resource,
       entry.subresource, entry.query, entry.query_known, entry.kind, entry.scope, entry.name, entry.uid, entry.request,
       entry.request_known, entry.object, entry.created, entry.removed, entry.timed_out, entry.name_prefix,
       entry.mentions);
}

}  // namespace

std::string AuditEntry::QualifiedResource() const { return QualifiedKind(api_version, resource); }

std::string AuditEntry::Encoded() const {
  std::string bytes;
  VisitEntryFields(*this, [&]<typename Field>(const Field& field) {
    if constexpr (std::is_same_v<Field, std::string>) {
      Pack(field, bytes);
    } else if constexpr (std::is_same_v<Field, Time>) {
      PutVarint(ToNanos(field), bytes);
    } else {
      PutVarint(static_cast<std::uint64_t>(field), bytes);
    }
  });
  return bytes;
}

AuditEntry AuditEntry::Decode(std::string_view bytes) {
  AuditEntry entry;
  VisitEntryFields(entry, [&]<typename Field>(Field& field) {
    if constexpr (std::is_same_v<Field, std::string>) {
      field = TakePacked(bytes);
    } else if constexpr (std::is_same_v<Field, Time>) {
      field = FromNanos(static_cast<std::int64_t>(TakeVarint(bytes).value_or(0)));
    } else {
      field = static_cast<Field>(TakeVarint(bytes).value_or(0));
    }
  });
  return entry;
}

std::string ValueInQuery(std::string_view query, std::string_view name) {
  // The server takes characters that a URL should not have, so one of those must not hide a selector or a dry run.
  for (const std::string_view parameter : Split(query, '&')) {
    if (!parameter.starts_with(name) || !parameter.substr(name.size()).starts_with('=')) continue;
    const std::string_view value = parameter.substr(name.size() + 1);
    const auto escaped = boost::urls::make_pct_string_view({value.data(), value.size()});
    if (escaped) return escaped->decode(boost::urls::encoding_opts(true));
  }
  return "";
}

}  // namespace reckon
