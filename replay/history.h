// Every version of every incarnation of one name.
#pragma once

#include <string>
#include <vector>

#include "base/json_diff.h"
#include "projections/views/views.h"
#include "store/log.h"

namespace reckon {

struct Revision {
  Seq seq;
  Time time;
  MessageType type = MessageType::Added;
  Version version;
  bool late = false;  // The name had a higher version when it arrived.
  std::uint64_t facts_hash = 0;
  // For a deletion that no event showed: what did. Its seq is then of that record.
  std::string inferred_from;
};

struct Incarnation {
  IdentityPtr id;
  bool exists = false;
  std::vector<Revision> revisions;  // By version.
  std::uint64_t skipped = 0;        // How many more there are.
};

// As far as `views` reach, oldest first. With a `limit`, it may skip revisions before the one that precedes an
// incarnation's last so many.
std::vector<Incarnation> HistoryOf(const Log& log, const Views& views, std::string_view kind, std::string_view scope,
                                   std::string_view name, std::uint64_t limit = 0);

// What the revision at `index` changed. Empty for the first, and for an inferred deletion.
std::vector<FieldChange> ChangesOf(const Incarnation& incarnation, std::size_t index, bool managed_fields,
                                   BodyReader& bodies);

}  // namespace reckon
