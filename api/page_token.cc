#include "api/page_token.h"

#include <absl/strings/escaping.h>

#include "base/text.h"

namespace reckon {

Page ChoosePage(const Call& call, const std::optional<Point>& at, Extent extent) {
  const std::string token = call.request.Text("continue");
  if (token.empty()) return {ChooseMoment(call, at, extent)};
  std::string text;
  const std::size_t newline = absl::WebSafeBase64Unescape(token, &text) ? text.find('\n') : std::string::npos;
  std::vector<std::string_view> fields = Split(std::string_view(text).substr(0, newline), ' ');
  fields.resize(4);
  const auto seq = ParseNumber<std::uint64_t>(fields[1]);
  const auto now = ParseNumber<std::int64_t>(fields[2]);
  if (newline == std::string::npos || !seq || !now || *now < 0) {
    throw Error(ErrorCode::kBadInput,
                "the continue token is malformed; pass on the last page's \"continue\" unchanged");
  }
  ClusterReader& cluster = call.reader();
  if (fields[0] != cluster.log_id())
    throw Error(ErrorCode::kGone, "the continue token is of another log; start from the first page");
  Moment moment = cluster.Past(cluster.At(cluster.Resolve(Seq(*seq)), extent), FromNanos(*now));
  moment.sync.synced &= fields[3] == "1";
  return {std::move(moment), text.substr(newline + 1)};
}

std::string NextPage(const Call& call, const Moment& moment, std::string_view key) {
  call.reader().Keep(moment.views);
  return absl::WebSafeBase64Escape(fmt::format("{} {} {} {:d}\n{}", call.reader().log_id(), moment.views->seq,
                                               ToNanos(moment.now), moment.sync.synced, key));
}

}  // namespace reckon
