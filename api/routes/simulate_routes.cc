// GET /v1/simulate.
#include <chrono>

#include "api/api.h"
#include "api/period_schemas.h"
#include "query/simulate/what_if.h"
#include "scheduler/policy_text.h"

namespace reckon {
namespace {

constexpr std::size_t kNodeTargetsMax = 64;

WhatIfQuestion ReadWhatIfQuestion(const Request& request) {
  WhatIfQuestion question;
  for (const auto& [name, value] : request.parameters) {
    if (name == "nodes" && !value.empty()) question.nodes.push_back(NodeTarget::Parse(value));
  }
  if (question.nodes.size() > kNodeTargetsMax)
    throw Error(ErrorCode::kBadInput, "nodes is given more than {} times; use wider selectors", kNodeTargetsMax);
  if (const std::string text = request.Text("packing"); !text.empty()) question.policy.packing = ParsePacking(text);
  if (const std::string text = request.Text("patience"); !text.empty()) question.policy.patience = ParsePatience(text);
  return question;
}

// Stops the work once its client has gone, and with `streams` writes a line now and then.
class SimulationWatch {
 public:
  SimulationWatch(Reply& reply, bool streams) : reply_(reply), streams_(streams) {}

  void Note(std::string_view step, std::uint64_t done, std::uint64_t total) {
    const auto now = std::chrono::steady_clock::now();
    if (step == step_ && now - checked_at_ < kAbandonCheck) return;
    step_ = step;
    checked_at_ = now;
    if (reply_.Abandoned())
      throw Error(ErrorCode::kUnavailable,
                  "the simulation was stopped, as its client has gone or the server is stopping; ask again");
    if (!streams_) return;
    reply_.content_type = "application/x-ndjson";
    JsonWriter json(reply_.body);
    json.BeginObject().Key("progress").BeginObject().Member("step", step).Member("done", done).Member("total", total);
    json.EndObject().EndObject();
    reply_.body += '\n';
    reply_.Flush();
  }

  bool has_written() const { return streams_ && !step_.empty(); }

 private:
  Reply& reply_;
  const bool streams_;
  std::string_view step_;
  std::chrono::steady_clock::time_point checked_at_;
};

void GetSimulation(const Call& call) {
  const Request& request = call.request;
  const WhatIfQuestion question = ReadWhatIfQuestion(request);
  SimulationWatch watch(call.reply, request.Flag("progress"));
  const std::optional<Point> from = call.ExactPoint("from");
  const std::optional<Point> to = call.ExactPoint("to");
  const Period period = ChoosePeriod(call.reader(), from, to.has_value(), ChooseMoment(call, to, Extent::kRows));
  try {
    const WhatIf what_if(
        call.reader(), period, question,
        [&](std::string_view step, std::uint64_t done, std::uint64_t total) { watch.Note(step, done, total); });
    JsonWriter json(call.reply.body);
    json.BeginObject()
        .Member("logId", call.reader().log_id())
        .Member("fromSeq", period.from_seq)
        .Member("seq", period.to_seq());
    what_if.WriteMembers(json);
    json.EndObject();
  } catch (const Error& error) {
    if (!watch.has_written()) throw;
    // The status has been sent.
    const int status = call.reply.status;
    call.reply.SetError(error);
    call.reply.status = status;
  }
  if (watch.has_written()) call.reply.body += '\n';
}

}  // namespace

std::vector<Route> SimulateRoutes() {
  using namespace schema;
  return {{"GET",
           "/v1/simulate",
           "cluster from to minSeq timeout nodes packing patience progress",
           GetSimulation,
           Scope::kRead,
           {.summary = "A period as it was, and as it would have been with other nodes or another policy",
            .reply = SimulationSchema(),
            .parameters = {{"nodes", ArrayOf(String()), "[SELECTOR:]COUNT: how many of the matching nodes there are."},
                           {"packing", OneOf({"first", "tight"}), "Which of the nodes with room a pod takes."},
                           {"patience", String(), "How long a gang waits before room is held for it, or `never`."},
                           {"progress", Boolean(),
                            "Sends lines of `progress`, with `step`, `done` and `total`. The last line is the reply, "
                            "or its error."}}}}};
}

}  // namespace reckon
