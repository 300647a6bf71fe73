// A watcher that dies cannot log its own gap, so the other replicas do.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/coverage.h"

namespace reckon {

class WatcherLeases {
 public:
  using Clock = std::chrono::steady_clock;

  void Heard(const std::string& watcher, Time sent_at, Clock::time_point now) { heard_[watcher] = {now, sent_at}; }

  // The records that the dead have left unwritten. A watcher gets a whole lease from when it is first reviewed.
  // REQUIRES: the topic has been read up to about `now`.
  std::vector<GapNote> Review(const Coverage& coverage, Clock::time_point now);

 private:
  struct Lease {
    Clock::time_point renewed;
    Time sent_at;
  };

  std::map<std::string, Lease> heard_;
};

}  // namespace reckon
