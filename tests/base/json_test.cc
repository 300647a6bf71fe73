#include "base/json.h"

#include <gtest/gtest.h>

#include "base/time.h"

namespace reckon::testing {
namespace {

TEST(Json, FindsMembersPastValuesOfEveryType) {
  JsonParser parser;
  // The second word of a number on the tape may look like any tag: these two start with the bytes of } and ].
  const Json root = parser.Parse(
      R"({"a":9007199254740992000,"b":-1.5,"c":18446744073709551615,"":true,"e":null,"f":{"g":[1,{"h":2}]},)"
      R"("i":[6701356245527298048,"x",[],{},false],"last":"\u00e9"})");
  EXPECT_EQ(root["a"].Int(), 9'007'199'254'740'992'000);
  EXPECT_EQ(root["c"].Serialized(), "18446744073709551615");
  EXPECT_TRUE(root[""].Bool());
  EXPECT_TRUE(root.Has("e") && !root["e"] && !root.Has("g") && !root.Has("lest"));
  EXPECT_EQ(root["f"]["g"].Items().at(1)["h"].Int(), 2);
  EXPECT_EQ(root["i"].Items().size(), 5);
  EXPECT_EQ(root.Members().size(), 8);
  EXPECT_EQ(root.Members().back().key(), "last");
  EXPECT_EQ(root["last"].String(), "\u00e9");
}

TEST(Json, ASiftedObjectHasTheSameMembers) {
  JsonParser parser;
  const Json root = parser.Parse(R"({"":1,"a":{"deep":2},"long/label":3})").Sifted();
  EXPECT_EQ(root[""].Int(), 1);
  EXPECT_EQ(root["a"]["deep"].Int(), 2);
  EXPECT_EQ(root["long/label"].Int(), 3);
  EXPECT_EQ(root.Members().at(1)["deep"].Int(), 2);
  EXPECT_FALSE(root["deep"]);
}

TEST(Json, TimesAreTheSameInEverySpellingOfUtc) {
  for (const std::string time :
       {"2026-03-02T09:08:07", "2024-02-29T23:59:59", "2000-01-01T00:00:00", "2016-12-31T23:59:60",
        "1999-12-31T00:00:00", "2026-02-29T00:00:00", "2026-13-01T00:00:00", "2026-01-01T24:00:00",
        "2026-03-02T09:08:07.5", "2026-03-02T09:08:07.000123", "2026-03-02T09:08:07.123456789",
        "2026-03-02T09:08:07.1234567891", "2026-03-02T09:08:07.", "2026-03-02T09:08:07,5", "2026-03-02T09:08:0"})
    EXPECT_EQ(ParseTime(time + "Z"), ParseTime(time + "+00:00")) << time;
}

}  // namespace
}  // namespace reckon::testing
