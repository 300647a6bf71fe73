#include "api/kube/access_review.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"
#include "base/varint.h"
#include "model/message.h"

namespace reckon {
namespace {

constexpr std::size_t kReviewBytesMax = std::size_t{64} << 10;
constexpr std::string_view kProtobufMagic("k8s\0", 4);
constexpr std::array<std::string_view, 3> kReadingVerbs{"get", "list", "watch"};

struct AccessQuestion {
  std::string verb;
  std::string group;
  std::string resource;
  std::string subresource;
  std::string path;  // For a question that is not about a resource.
};

Error MalformedReview() {
  return {ErrorCode::kBadInput,
          "this is not an access review; give its spec resourceAttributes or nonResourceAttributes"};
}

// The string or message with this number in a protobuf message. Empty if it has none.
std::string_view ProtobufField(std::string_view message, std::uint64_t number) {
  constexpr std::uint64_t kVarint = 0;
  constexpr std::uint64_t kBytes = 2;
  while (!message.empty()) {
    const auto tag = TakeVarint(message);
    const auto value = TakeVarint(message);
    if (tag && value && *tag % 8 == kVarint) continue;
    if (!tag || !value || *tag % 8 != kBytes || *value > message.size()) throw MalformedReview();
    if (*tag / 8 == number) return message.substr(0, *value);
    message.remove_prefix(*value);
  }
  return {};
}

// client-go sends protobuf. The numbers are those of k8s.io/api/authorization/v1, inside a runtime.Unknown.
AccessQuestion QuestionInProtobuf(std::string_view envelope) {
  const std::string_view spec = ProtobufField(ProtobufField(envelope, 2), 2);
  const auto field = [&](int attributes, int number) {
    return std::string(ProtobufField(ProtobufField(spec, attributes), number));
  };
  if (!field(2, 1).empty()) return {.verb = field(2, 2), .path = field(2, 1)};
  return {field(1, 2), field(1, 3), field(1, 5), field(1, 6)};
}

std::string ReadReviewBody(const Request& request) {
  std::string body(kReviewBytesMax, '\0');
  std::size_t size = 0;
  while (const std::size_t count = request.body({body.data() + size, body.size() - size})) {
    size += count;
    if (size == body.size()) throw Error(ErrorCode::kTooLarge, "the access review is too large; keep it under 64 KiB");
  }
  body.resize(size);
  return body;
}

AccessQuestion QuestionInReview(const std::string& body) {
  if (body.starts_with(kProtobufMagic)) return QuestionInProtobuf(std::string_view(body).substr(kProtobufMagic.size()));
  JsonParser parser;
  const Json spec = parser.Parse(body)["spec"];
  if (const Json url = spec["nonResourceAttributes"])
    return {.verb = url["verb"].Scalar(), .path = url["path"].Scalar()};
  const Json of = spec["resourceAttributes"];
  return {of["verb"].Scalar(), of["group"].Scalar(), of["resource"].Scalar(), of["subresource"].Scalar()};
}

// Empty if it is allowed.
std::string_view WhyRefused(const AccessQuestion& question, const std::vector<KubeResource>& readable) {
  if (readable.empty()) return "this needs reckon's scope read";
  if (std::ranges::count(kReadingVerbs, question.verb) == 0) return "this is reckon's read-only copy of the cluster";
  if (!question.path.empty()) {
    const std::vector<std::string_view> parts = Split(question.path, '/');
    const bool served = !parts.empty() && (parts[0] == "api" || parts[0] == "apis" || question.path == "/version");
    return served && question.verb == "get" ? "" : "reckon does not serve that path";
  }
  if (!question.subresource.empty() && question.subresource != "status") return "reckon keeps only the objects";
  const auto is_meant = [&](const KubeResource& resource) {
    return (question.group == "*" || question.group == KindGroup(resource.kind)) &&
           (question.resource == "*" || question.resource == resource.plural);
  };
  return std::ranges::any_of(readable, is_meant) ? "" : "reckon's log does not have that kind";
}

void WriteRules(const std::vector<KubeResource>& readable, JsonWriter& json) {
  json.Member("incomplete", false).Key("resourceRules").BeginArray();
  for (const KubeResource& resource : readable) {
    json.BeginObject()
        .MemberArray("verbs", kReadingVerbs)
        .MemberArray("apiGroups", std::array{KindGroup(resource.kind)});
    json.MemberArray("resources", std::array{resource.plural}).EndObject();
  }
  json.EndArray().Key("nonResourceRules");
  json.Raw(readable.empty()
               ? "[]"
               : R"([{"verbs":["get"],"nonResourceURLs":["/api","/api/*","/apis","/apis/*","/version"]}])");
}

}  // namespace

void ReviewAccess(std::string_view review, const Request& request, const std::vector<KubeResource>& readable,
                  Reply& reply) {
  const bool of_rules = review == "selfsubjectrulesreviews";
  if ((!of_rules && review != "selfsubjectaccessreviews") || !request.header("Impersonate-User").empty()) {
    throw Error(ErrorCode::kForbidden,
                "reckon can tell only what you yourself may do here; ask the cluster about the rights of its users");
  }
  const std::string body = ReadReviewBody(request);
  // A review of rules names only a namespace, and the rules are the same in all.
  const AccessQuestion question = of_rules ? AccessQuestion() : QuestionInReview(body);
  if (!of_rules && question.verb.empty()) throw MalformedReview();
  reply.status = 201;
  JsonWriter json(reply.body);
  json.BeginObject().Member("apiVersion", "authorization.k8s.io/v1");
  json.Member("kind", of_rules ? "SelfSubjectRulesReview" : "SelfSubjectAccessReview");
  json.Key("metadata").Raw("{}").Key("spec").Raw("{}").Key("status").BeginObject();
  if (of_rules) {
    WriteRules(readable, json);
  } else {
    const std::string_view reason = WhyRefused(question, readable);
    json.Member("allowed", reason.empty()).Member("reason", reason);
  }
  json.EndObject().EndObject();
}

}  // namespace reckon
