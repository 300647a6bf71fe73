#include "ingest/facts/reservation_facts.h"

#include "base/error.h"
#include "ingest/facts/footprint.h"

namespace reckon {
namespace {

std::string_view Required(const Json& value) {
  if (value.String().empty() || value.String().find('\0') != std::string_view::npos)
    throw Error(ErrorCode::kBadInput, "a reservation has no {} that is text; add one", value.key());
  return value.String();
}

}  // namespace

flatbuffers::Offset<fb::Reservation> PutReservation(flatbuffers::FlatBufferBuilder& builder, const Json& body,
                                                    Description& description) {
  description.checked_at = SeqIn(body["checkedAt"]);
  description.guards = {std::string("i").append(Required(body["id"]))};
  std::vector<flatbuffers::Offset<fb::Placement>> placements;
  for (const Json& placement : body["placements"].EachItem()) {
    description.guards.push_back(std::string("t").append(Required(placement["task"])));
    description.guards.push_back(std::string("n").append(Required(placement["node"])));
    const Resources requests(placement["requests"]);
    if (std::ranges::any_of(requests, [](const Resources::Entry& entry) { return entry.amount < 0; }))
      throw Error(ErrorCode::kBadInput, "a reservation has a negative amount; correct it");
    const auto task = PutText(builder, placement["task"].String());
    const auto node = PutText(builder, placement["node"].String());
    placements.push_back(fb::CreatePlacement(builder, task, node, PutAmounts(builder, requests)));
  }
  const auto id = PutText(builder, body["id"].String());
  const auto holder = PutText(builder, Required(body["holder"]));
  return fb::CreateReservation(builder, id, holder, ToNanos(body["expiresAt"].Timestamp()),
                               PutVector(builder, placements));
}

flatbuffers::Offset<fb::Release> PutRelease(flatbuffers::FlatBufferBuilder& builder, const Json& body) {
  return fb::CreateRelease(builder, PutText(builder, body["id"].String()), body["grantedAt"].Int().value_or(0));
}

}  // namespace reckon
