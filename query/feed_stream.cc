#include "query/feed_stream.h"

#include <chrono>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "query/feed.h"

namespace reckon {
namespace {

constexpr std::chrono::seconds kFeedHeartbeat{1};
// A longer step is streamed to each reader, and not held in memory for all.
constexpr std::uint64_t kSharedStepMax = 1000;

ViewsPtr ViewsToResumeFrom(ClusterReader& cluster, Seq from) {
  if (from == 0) return std::make_shared<const Views>();
  if (from < cluster.log().rederived_at())
    throw Error(ErrorCode::kGone,
                "an upgrade or a job-kind table has changed the rows since seq {}; take a new snapshot", from);
  return cluster.At(cluster.Resolve(from), Extent::kRows, ReplayLane::kFeed);
}

void AppendStep(const Views& before, const FeedRound& round, bool resend, const FeedOptions& options,
                std::string& out) {
  JsonWriter json(out);
  WriteMembers(round.sync,
               json.BeginObject().Member("seq", round.after->seq).Member("time", LogTimeIfAny(round.after->time)));
  WriteChanges(before, *round.after, resend, options, json);
  json.EndObject();
  out += '\n';
}

}  // namespace

std::string ConfirmLogId(const ClusterReader& cluster, const std::string& expected) {
  std::string log_id = cluster.log_id();
  if (expected.empty() || expected == log_id) return log_id;
  throw Error(ErrorCode::kGone, "this is the log {}, whose seqs are not those of {}; take a new snapshot", log_id,
              Quoted(expected));
}

// Each reader is taken from the views that it last got to the newest, so nothing queues up behind a slow one.
void StreamChanges(ClusterReader& cluster, const FeedPosition& from, bool only_waiting, OutputStream& out) {
  const FeedOptions options{only_waiting, [&out] { out.FlushIfLong(); }};
  ViewsPtr sent = ViewsToResumeFrom(cluster, from.seq);
  // The reader's rows may be from just before the facts were made anew at this very seq.
  bool resend = sent->seq == cluster.log().rederived_at();
  FeedRounds::Reader reader(cluster.feed(), [&](Seq past, FeedRound& round) {
    if (round.before) cluster.Await(past + 1, kAbandonCheck);
    Moment present = cluster.Present();
    round.sync = std::move(present.sync);
    round.after = std::move(present.views);
  });
  bool sent_synced = false;
  for (auto next_heartbeat = std::chrono::steady_clock::now();;) {
    const std::shared_ptr<FeedRound> round = reader.Next();
    if (round->after->seq < sent->seq) continue;
    const bool due = std::chrono::steady_clock::now() >= next_heartbeat;
    if (cluster.log_id() != from.log_id || (due && out.Abandoned())) return;
    if (due) next_heartbeat = std::chrono::steady_clock::now() + kFeedHeartbeat;
    if (!due && round->after == sent && round->sync.synced == sent_synced) continue;
    if (sent == round->before && !resend && round->after->seq - sent->seq <= kSharedStepMax) {
      auto& [written, text] = round->lines.at(options.only_waiting ? 1 : 0);
      std::call_once(written, [&, &text = text] {
        AppendStep(*sent, *round, false, {options.only_waiting, [] {}}, text);
      });
      out.body += text;
    } else {
      AppendStep(*sent, *round, std::exchange(resend, false), options, out.body);
    }
    sent = round->after;
    sent_synced = round->sync.synced;
    out.Flush();
  }
}

}  // namespace reckon
