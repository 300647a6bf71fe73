// The parts of reading an audit log that a recorded one does not reach.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "ingest/audit/export_forms.h"
#include "ingest/audit/patches.h"
#include "ingest/read/record_scanner.h"
#include "ingest/read/sorted_spool.h"

namespace reckon::testing::audit_log {
namespace {

TEST(AuditPatches, FollowTheServersRules) {
  struct Case {
    const char* object;
    const char* patch;
    bool strategic;
    const char* result;
  };
  const std::vector<Case> cases{
      {R"({"a":1,"b":2})", R"({"a":null,"c":3})", true, R"({"b":2,"c":3})"},
      {R"({"conditions":[{"type":"A","x":1},{"type":"B"}]})", R"({"conditions":[{"type":"A","y":2}]})", true,
       R"({"conditions":[{"type":"A","x":1,"y":2},{"type":"B"}]})"},
      {R"({"conditions":[{"type":"A"},{"type":"B"}]})", R"({"conditions":[{"type":"A"}]})", false,
       R"({"conditions":[{"type":"A"}]})"},
      {R"({"conditions":[{"type":"A"},{"type":"B"}]})", R"({"conditions":[{"$patch":"delete","type":"A"}]})", true,
       R"({"conditions":[{"type":"B"}]})"},
      {R"({"podIPs":[{"ip":"1"}]})", R"({"$setElementOrder/podIPs":[{"ip":"2"},{"ip":"1"}],"podIPs":[{"ip":"2"}]})",
       true, R"({"podIPs":[{"ip":"2"},{"ip":"1"}]})"},
      {R"({"finalizers":["a","b"]})", R"({"$deleteFromPrimitiveList/finalizers":["a"]})", true,
       R"({"finalizers":["b"]})"},
      {R"({"taints":[{"key":"a"}]})", R"({"taints":[{"key":"b"}]})", true, R"({"taints":[{"key":"b"}]})"},
      {R"({"s":{"a":1,"b":2}})", R"({"s":{"$retainKeys":["b"],"b":3}})", true, R"({"s":{"b":3}})"},
      {R"({"a":[1,2]})", R"([{"op":"test","path":"/v","value":"9"},{"op":"remove","path":"/a/0"}])", true,
       R"({"a":[2]})"},
  };
  for (const Case& each : cases) {
    Tree object = Tree::parse(each.object);
    ApplyPatch(object, Tree::parse(each.patch), each.strategic);
    EXPECT_EQ(object.dump(), each.result) << each.patch;
  }
  Tree object = Tree::parse(R"({"a":1})");
  EXPECT_THROW(ApplyPatch(object, Tree::parse(R"([{"op":"add","path":"/a/b","value":1}])"), true), Error);
}

TEST(AuditForms, AreToldFromObjectsThatQuoteThem) {
  EXPECT_TRUE(IsAuditLog(R"([{"insertId":"1","labels":{"patch":"[{\"path\":\"/metadata\"}]"})"));
  EXPECT_TRUE(IsAuditLog("---\r\ninsertId: a\r\n"));
  EXPECT_FALSE(IsAuditLog(R"({"apiVersion":"v1","data":{"log":"{\"auditID\":1}"},"kind":"ConfigMap"})"));
  EXPECT_FALSE(IsAuditLog(R"({"apiVersion":"a.io/v2","kind":"Sink","metadata":{},"spec":{"auditID":true}})"));
  EXPECT_FALSE(IsAuditLog("---\napiVersion: v1\ndata:\n  insertId: a\n"));
}

TEST(RecordScanner, GoesOnAfterDamageHoweverTheBytesArrive) {
  const std::string text =
      "{\"a\":\"}\"}\n{\"cut\":\"o\nnoise\n{\"cut\":[1,\n{\"events\":[{\"b\":1},\n{\"c\":2}],\"n\":{}}\n{\"d\"";
  for (const std::size_t piece : {std::size_t{1}, std::size_t{7}, text.size()}) {
    RecordScanner scanner(
        [piece, source = MemorySource(text)](std::span<char> buffer) { return source(buffer.first(piece)); });
    std::string seen;
    while (const auto record = scanner.Next())
      seen += fmt::format("{}:{} ", record->line, record->state == ScannedRecord::State::kWhole ? record->text : "bad");
    EXPECT_EQ(seen, R"(1:{"a":"}"} 2:bad 3:bad 4:bad 5:{"b":1} 6:{"c":2} 7:bad )") << piece;
  }
}

TEST(SortedSpool, SortsStablyWhatOutgrowsItsMemory) {
  using Keyed = std::pair<std::uint64_t, std::string>;
  std::mt19937 random(1);
  std::vector<Keyed> records;
  SortedSpool spool(200'000);
  for (int number = 0; number < 5000; ++number) {
    const Keyed& record =
        records.emplace_back(random() % 100, std::string(random() % 400, 'x') + std::to_string(number));
    spool.Add(record.first, record.second);
  }
  std::ranges::stable_sort(records, {}, &Keyed::first);
  for (int pass = 0; pass < 2; ++pass) {
    std::vector<Keyed> read;
    SortedSpool::Cursor cursor(spool);
    while (const auto key = cursor.key()) read.emplace_back(*key, cursor.Take());
    EXPECT_TRUE(read == records);
  }
}

}  // namespace
}  // namespace reckon::testing::audit_log
