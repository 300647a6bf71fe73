// Status, health and upkeep.
#include "service/http/api.h"
#include "service/verify.h"

namespace reckon {
namespace {

void WriteStatus(const Call& call, const Moment& moment) {
  JsonWriter json = BeginReply(call, moment);
  json.Member("firstSeq", call.cluster().Live()->seq == 0 ? 0 : 1).Member("digest", Digest(*moment.views));
  json.Key("sources").BeginArray().EndArray();
  json.Member("cluster", call.cluster_name()).MemberArray("clusters", call.clusters.Names()).EndObject();
}

void GetStatus(const Call& call) { WriteStatus(call, ChooseMoment(call, call.request.PointAt("at"))); }

void PostRebuild(const Call& call) {
  call.cluster().Rebuild();
  WriteStatus(call, ChooseMoment(call, std::nullopt));
}

void GetVerify(const Call& call) {
  const Verification result = Verify(call.cluster());
  JsonWriter json(call.reply.body);
  json.BeginObject()
      .Member("ok", result.problems.empty())
      .Member("seq", result.seq)
      .MemberOrNull("digest", result.digest);
  json.Member("checkpoints", result.checkpoints).MemberArray("problems", result.problems).EndObject();
}

void GetHealth(const Call& call) { JsonWriter(call.reply.body).BeginObject().Member("ok", true).EndObject(); }

}  // namespace

std::vector<Route> StatusRoutes() {
  return {
      {"GET", "/v1/status", "cluster at minSeq timeout", GetStatus},
      {"GET", "/v1/verify", "cluster", GetVerify},
      {"POST", "/v1/rebuild", "cluster", PostRebuild},
      {"GET", "/healthz", "", GetHealth},
      // The server listens only once every log has been folded.
      {"GET", "/readyz", "", GetHealth},
  };
}

}  // namespace reckon
