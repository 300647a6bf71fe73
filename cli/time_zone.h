// The zone in which times are typed and shown: this machine's, or the one that --timezone names.
#pragma once

#include <string>
#include <string_view>

namespace reckon {

// Takes "local", "UTC" or a name such as "Asia/Tokyo". Throws kBadInput. REQUIRES: no other thread has started.
void ChooseTimeZone(const std::string& name);

// `text` with its RFC 3339 times in that zone. Those in quotes are an object's own, and stay.
std::string InChosenZone(std::string_view text);

}  // namespace reckon
