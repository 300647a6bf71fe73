// How long an event takes from its POST to every follower of the feed.
#pragma once

#include <string>
#include <vector>

namespace reckon::testing {

struct FeedLoad {
  int port = 0;  // Of a server on loopback.
  int followers = 100;
  int events_per_second = 1000;
};

// Posts `events` one at a time while a snapshot is taken every second. Gives the seconds for each event and follower,
// counted from when the event was due, so that a sender which falls behind hides nothing.
std::vector<double> MeasureFeed(const FeedLoad& load, const std::vector<std::string_view>& events);

}  // namespace reckon::testing
