// The small parsers and containers of model/.
#include <map>
#include <random>

#include "base/row_map.h"
#include "base/text.h"
#include "model/point.h"
#include "model/quantity.h"
#include "model/resources.h"
#include "tests/support/check.h"

namespace reckon::testing {
namespace {

std::string Units(const std::string& resource, const std::string& text) {
  const auto nanos = ParseQuantity(text);
  return nanos ? fmt::format("{}", ToUnits(resource, *nanos)) : "error";
}

TEST(Quantity, ReadsEverySuffixAndRoundsUp) {
  const std::vector<std::array<std::string, 3>> cases{
      {"cpu", "500m", "500"},
      {"cpu", "0.1", "100"},
      {"cpu", ".5", "500"},
      {"cpu", "2.", "2000"},
      {"cpu", "+1", "1000"},
      {"cpu", " 4 ", "4000"},
      {"cpu", "1n", "1"},
      {"cpu", "1500u", "2"},
      {"cpu", "1e-30", "1"},
      {"memory", "1.5Gi", "1610612736"},
      {"memory", "1.1Gi", "1181116007"},
      {"memory", "107374182400m", "107374183"},
      {"memory", "129M", "129000000"},
      {"memory", "1e9", "1000000000"},
      {"memory", "1E3", "1000"},
      {"memory", "1e+3", "1000"},
      {"memory", "1E", "1000000000000000000"},
      {"memory", "50E", "50000000000000000000"},
      {"memory", "8Ei", "9223372036854775807"},
      {"memory", "1000000Ei", "9223372036854775807"},
      {"memory", "1e2000000000", "1000000000000000000000000"},
      {"memory", "0e2000000000", "0"},
  };
  for (const auto& [resource, text, units] : cases) EXPECT_EQ(Units(resource, text), units) << text;
  EXPECT_TRUE(ParseQuantity("-1m") == -1'000'000);
}

TEST(Quantity, RefusesWhatKubernetesDoes) {
  for (const char* text : {"", "1K", "1ki", "1e1.5", "1e3m", "1e", "1e+-3", "1.2.3", "one", "1 Gi", "1GB", "--1"}) {
    EXPECT_EQ(Units("memory", text), "error") << text;
  }
}

TEST(Quantity, PrintsAsKubectlDoes) {
  EXPECT_EQ(FormatQuantity("cpu", 4000), "4");
  EXPECT_EQ(FormatQuantity("cpu", 500), "500m");
  EXPECT_EQ(FormatQuantity("memory", 200LL << 30), "200Gi");
  EXPECT_EQ(FormatQuantity("memory", -(1536LL << 20)), "-1536Mi");
  EXPECT_EQ(FormatQuantity("memory", 129'000'000), "129M");
  EXPECT_EQ(FormatQuantity("nvidia.com/gpu", 1024), "1024");
}

TEST(Resources, SumsOfManyAgreeWithAddingOneAtATime) {
  std::mt19937 random(1);
  Resources total;
  Resources expected;
  for (int step = 0; step < 500; ++step) {
    std::vector<Resources::Entry> entries(random() % 20);
    for (Resources::Entry& entry : entries) entry = {std::to_string(random() % 30), static_cast<int>(random() % 3)};
    const int sign = step % 2 == 0 ? 1 : -1;
    for (const auto& [name, amount] : entries) expected.Add(name, sign * amount);
    total.Add(Resources(entries), sign);
    ASSERT_TRUE(total == expected) << total.ToString() << " is not " << expected.ToString();
    for (const auto& [name, amount] : expected) ASSERT_TRUE(total[name] == amount && total[name + "x"] == 0);
  }
}

TEST(ResourceVersion, ComparesAsA128BitNumber) {
  const std::string highest = "340282366920938463463374607431768211455";
  EXPECT_LT(ResourceVersion::Parse("9"), ResourceVersion::Parse("10"));
  EXPECT_LT(ResourceVersion::Parse("18446744073709551615"), ResourceVersion::Parse("18446744073709551616"));
  EXPECT_EQ(ResourceVersion::Parse(highest)->ToString(), highest);
  for (const char* text : {"340282366920938463463374607431768211456", "", "-1", "1a"})
    EXPECT_FALSE(ResourceVersion::Parse(text)) << text;
}

TEST(Point, IsASeqATimeOrADurationBeforeNow) {
  const Time now = *ParseTime(At(0));
  const auto time_of = [&](const char* text) { return FormatTime(std::get<Time>(ParsePoint(text, now))); };
  EXPECT_EQ(std::get<Seq>(ParsePoint("42", now)), 42U);
  EXPECT_EQ(time_of("now"), At(0));
  EXPECT_EQ(time_of("-90s"), At(-90));
  EXPECT_EQ(time_of("-1d2h"), At(-93'600));
  EXPECT_EQ(time_of("2026-03-02T10:00:00+01:00"), At(0));
  EXPECT_EQ(time_of("2026-03-02T10:00:00 01:00"), At(0));
  EXPECT_EQ(time_of("2026-03-02T09:00:00.000000001Z"), "2026-03-02T09:00:00.000000001Z");
  EXPECT_TRUE(Contains(ErrorOf([&] { ParsePoint("2026-03-02T09:00:00", now); }), "has no zone"));
  for (const char* text : {"90s", "-5", "--5s", "soon", "infinite-future", "2026-13-01T00:00:00Z"}) {
    EXPECT_TRUE(Contains(ErrorOf([&] { ParsePoint(text, now); }), "is not a point in time")) << text;
  }
}

TEST(Point, TakesTheFormsThatPeopleAndToolsWrite) {
  const Time now = *ParseTime("2026-11-20T09:30:00Z");
  const LogEnd end{Seq(900), ParseTime("2026-11-18T12:00:00Z")};
  const auto time_of = [&](const char* text) { return FormatTime(std::get<Time>(ParsePoint(text, now, end))); };
  for (const char* text : {"2026-11-18T00:00Z", "2026-11-18 00:00:00Z", "2026-11-18 00:00:00 UTC", "2026-11-18t00:00z",
                           "2026-11-18T01:00+01:00", "2026-11-18T01:00 01:00", "2026-11-18 01:00:00 +0100 CET",
                           "2026-11-17T18:30-05:30", "1794960000", "@1794960000", "1794960000000", "00:00:00Z"}) {
    EXPECT_EQ(time_of(text), "2026-11-18T00:00:00Z") << text;
  }
  EXPECT_EQ(time_of("1794960000.25"), "2026-11-18T00:00:00.25Z");
  EXPECT_EQ(time_of("-1w"), "2026-11-13T09:30:00Z");
  EXPECT_EQ(time_of("yesterday"), "2026-11-19T00:00:00Z");
  EXPECT_EQ(time_of("yesterday 14:00+02:00"), "2026-11-19T12:00:00Z");
  EXPECT_EQ(time_of("today"), "2026-11-20T00:00:00Z");
  EXPECT_EQ(FormatTime(std::get<Time>(ParsePoint("23:00Z", now))), "2026-11-19T23:00:00Z");
  EXPECT_EQ(std::get<Seq>(ParsePoint("1794960000", now, {Seq(1'794'960'001)})), 1'794'960'000U);
  for (const char* text : {"10:30", "2026-11-18", "yesterday 10:30"})
    EXPECT_TRUE(Contains(ErrorOf([&] { ParsePoint(text, now); }), "has no zone")) << text;
  for (const char* text : {"2026-02-30T00:00Z", "25:00Z", "10:30 pm", "10:30 12", "todays", "2026-11-18T10Z", "@5",
                           "1794960000.5h", "18/11/2026"})
    EXPECT_TRUE(Contains(ErrorOf([&] { ParsePoint(text, now); }), "is not a point in time")) << text;
}

TEST(Time, TakesASpaceForTheT) { EXPECT_EQ(ParseTime("2026-03-02 10:00:00+01:00"), ParseTime(At(0))); }

TEST(Time, AnAgeKeepsItsSecondUnitUnlessItIsKubectls) {
  for (const auto& [age, kubectls] : {std::pair("10h37m", "10h"), std::pair("12d3h", "12d"),
                                      std::pair("7h59m", "7h59m"), std::pair("3d4h", "3d4h")}) {
    EXPECT_EQ(FormatAge(*ParseDuration(age)), age);
    EXPECT_EQ(FormatAgeAsKubectl(*ParseDuration(age)), kubectls);
  }
}

TEST(Text, ControlCharactersAreSpelledOut) {
  EXPECT_EQ(Printable("a\x1b[2J\n\xc2\x9b é"), "a\\x1b[2J\\x0a\\u009b é");
  EXPECT_EQ(Quoted("\xff\""), R"("\xff\"")");
}

TEST(Yaml, StringsStayStringsThereAndBack) {
  const Doc doc(
      R"({"a":["true","1","1e3","","null","~","x: y","no","2026-03-02",true,1,null,{},[]],"b":{"c":"d\ne"}})");
  EXPECT_EQ(Doc(YamlDocumentAsJson(JsonAsYaml(doc.root()))).root().Serialized(), doc.text());
}

struct Numbered {
  std::string name;
  int value = 0;
  std::string_view key() const { return name; }
};

TEST(RowMap, SnapshotsStayAsTheyWereWhileItChanges) {
  using Model = std::map<std::string, int>;
  std::mt19937 random(1);
  RowMap<Numbered> rows;
  Model model;
  std::vector<std::pair<RowMap<Numbered>::Snapshot, Model>> snapshots;
  std::vector<RowMap<Numbered>::RowPtr> first;
  first.reserve(601);
  for (int i = 0; i < 601; ++i) {
    first.push_back(
        std::make_shared<const Numbered>(Numbered{std::to_string(3 * i), model[std::to_string(3 * i)] = i}));
  }
  rows.PutAll(std::move(first));
  for (int step = 0; step < 40'000; ++step) {
    const std::string key = std::to_string(random() % 2000);
    // It grows, empties, and grows again.
    if (step / 15'000 == 1 || random() % 4 == 0) {
      rows.Erase(key);
      model.erase(key);
    } else {
      rows.Put(std::make_shared<const Numbered>(Numbered{key, model[key] = step}));
    }
    if (step % 997 == 0) snapshots.emplace_back(rows.Freeze(), model);
  }
  for (const auto& [snapshot, expected] : snapshots) {
    std::vector<Model::value_type> seen;
    snapshot.Scan("15", [&](const auto& row) {
      seen.emplace_back(row->name, row->value);
      return true;
    });
    ASSERT_EQ(seen, std::vector<Model::value_type>(expected.lower_bound("15"), expected.end()));
    ASSERT_EQ(snapshot.size(), expected.size());
  }
}

}  // namespace
}  // namespace reckon::testing
