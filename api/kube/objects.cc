#include "api/kube/objects.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "api/kube/implied_namespaces.h"
#include "api/kube/presenter.h"
#include "api/kube/watch.h"
#include "base/text.h"

namespace reckon {
namespace {

constexpr std::size_t kBodiesPerRead = 512;
constexpr std::chrono::seconds kBookmarkEvery{30};
constexpr std::chrono::seconds kImpliedNamespacesEvery{1};

class ObjectReply {
 public:
  ObjectReply(const Call& call, KubeTarget target, Moment moment, bool live)
      : call_(call),
        target_(std::move(target)),
        moment_(std::move(moment)),
        live_(live),
        selection_(target_.resource.kind, target_.scope, request_.Text("labelSelector"),
                   request_.Text("fieldSelector") + (target_.name.empty() ? "" : ",metadata.name=" + target_.name)),
        presenter_(target_.resource, request_.header("Accept"), request_.Text("includeObject"), moment_.now) {}

  void Get() {
    const Object* object = rows().Find(target_.scope, target_.name);
    JsonWriter json(call_.reply.body);
    if (object == nullptr && Implied().contains(target_.name)) return presenter_.One(ImpliedBody(target_.name), json);
    // After a 404, kubectl asks for the namespace. Another 404 would make it blame that.
    if (object == nullptr && of_namespaces() && rows().objects.size() == 0) {
      throw Error(ErrorCode::kMethodNotAllowed,
                  "the log has no Namespace objects, and nothing in {}; `kubectl get namespaces` shows those in use",
                  Quoted(target_.name));
    }
    if (object == nullptr) {
      throw Error(ErrorCode::kNotFound, "{} {} not found at seq {}; `reckon history` shows when it existed",
                  target_.resource.plural, Quoted(target_.name), moment_.views->seq);
    }
    presenter_.One(bodies_.Read(object->seq), json);
  }

  void List(const std::string& from) {
    if (request_.Text("resourceVersionMatch") == "Exact")
      throw Error(ErrorCode::kBadInput,
                  "reckon does not list at a resourceVersion; put the POINT in the server's URL instead");
    JsonWriter json(call_.reply.body);
    presenter_.BeginList(json);
    const auto next = ForEachBody(from, request_.Number("limit").value_or(0),
                                  [&](std::string_view body) { presenter_.Item(body, json); });
    for (const std::string& name : next ? std::set<std::string>() : Implied()) presenter_.Item(ImpliedBody(name), json);
    Presenter::EndList(ListVersion(rows()), next ? NextPage(call_, moment_, *next) : "", json);
  }

  void Watch() {
    const std::string version = request_.Text("resourceVersion");
    const bool initial = request_.Text("sendInitialEvents").empty() ? version.empty() || version == "0"
                                                                    : request_.Flag("sendInitialEvents");
    const bool bookmarks = request_.Flag("allowWatchBookmarks");
    const Duration timeout = request_.Period("timeoutSeconds").value_or(Duration());
    const Time end = timeout == Duration() ? Time::max() : Now() + timeout;
    KubeWatch watch(cluster_.log(), target_.resource.kind, selection_,
                    [&](std::string_view type, std::string_view body) { Emit(type, body); });
    if (initial) ForEachBody("", 0, [&](std::string_view body) { Emit("ADDED", body); });
    if (initial) EmitImpliedChanges();
    if (initial && request_.Flag("sendInitialEvents")) EmitBookmark(true);
    try {
      if (live_ && !initial && !version.empty() && version != "0")
        moment_.views = ViewsAtVersion(cluster_, target_.resource.kind, version);
      implied_ = Implied();
      call_.reply.Flush();
      for (Time bookmarked = Now(); Now() < end && !call_.reply.Abandoned();) {
        ViewsPtr next = cluster_.Await(live_ ? moment_.views->seq + 1 : Seq::Max(), kAbandonCheck);
        if (!live_) continue;
        presenter_.SetNow(Now());
        watch.Step(*moment_.views, *next);
        moment_.views = std::move(next);
        if (Now() - implied_at_ >= kImpliedNamespacesEvery) EmitImpliedChanges();
        if (bookmarks && Now() - bookmarked > kBookmarkEvery) {
          EmitBookmark(false);
          bookmarked = Now();
        }
        if (!call_.reply.body.empty()) call_.reply.Flush();
      }
    } catch (const Error& error) {
      EmitWith("ERROR", [&](JsonWriter& json) { WriteStatus(HttpStatus(error.code()), error.what(), json); });
    }
  }

 private:
  const KindRows& rows() const { return moment_.views->OfKind(target_.resource.kind); }

  bool of_namespaces() const { return target_.resource.kind == "Namespace"; }
  std::string ImpliedBody(const std::string& name) const { return ImpliedNamespaceBody(name, ListVersion(rows())); }

  // The implied namespaces that the request asks for.
  std::set<std::string> Implied() {
    if (!of_namespaces()) return {};
    std::set<std::string> names = ImpliedNamespaces(*moment_.views);
    std::erase_if(names, [&](const std::string& name) { return !selection_.MatchesBody(ImpliedBody(name)); });
    return names;
  }

  void EmitImpliedChanges() {
    const std::set<std::string> sent = std::exchange(implied_, Implied());
    implied_at_ = Now();
    for (const std::string& name : sent) {
      if (!implied_.contains(name) && rows().Find("", name) == nullptr) Emit("DELETED", ImpliedBody(name));
    }
    for (const std::string& name : implied_) {
      if (!sent.contains(name)) Emit("ADDED", ImpliedBody(name));
    }
  }

  // Returns the key of the first match past the limit.
  std::optional<std::string> ForEachBody(const std::string& from, std::uint64_t limit,
                                         const std::function<void(std::string_view)>& visit) {
    std::vector<Seq> seqs;
    // In the log's order, neighbours share blocks and bases.
    const auto drain = [&] {
      std::map<Seq, std::string> bodies;
      for (const Seq seq : seqs) bodies[seq];
      for (auto& [seq, body] : bodies) body = bodies_.Read(seq);
      for (const Seq seq : std::exchange(seqs, {})) visit(bodies[seq]);
      call_.reply.FlushIfLong();
    };
    std::optional<std::string> next;
    std::uint64_t count = 0;
    rows().objects.Scan(std::max(from, target_.scope), [&](const ObjectPtr& object) {
      if (!target_.scope.empty() && object->id->scope() != target_.scope) return false;
      if (!selection_.Matches(*object, bodies_)) return true;
      if (limit != 0 && count++ == limit) {
        next = object->key();
        return false;
      }
      seqs.push_back(object->seq);
      if (seqs.size() == kBodiesPerRead) drain();
      return true;
    });
    drain();
    return next;
  }

  void EmitWith(std::string_view type, const std::function<void(JsonWriter&)>& write_object) {
    JsonWriter json(call_.reply.body);
    write_object(json.BeginObject().Member("type", type).Key("object"));
    json.EndObject();
    call_.reply.body += '\n';
    call_.reply.FlushIfLong();
  }

  void Emit(std::string_view type, std::string_view body) {
    EmitWith(type, [&](JsonWriter& json) { presenter_.One(body, json); });
  }

  void EmitBookmark(bool ends_initial_events) {
    EmitWith("BOOKMARK",
             [&](JsonWriter& json) { presenter_.Bookmark(ListVersion(rows()), ends_initial_events, json); });
  }

  const Call& call_;
  const Request& request_ = call_.request;
  ClusterReader& cluster_ = call_.reader();
  const KubeTarget target_;
  Moment moment_;
  const bool live_;
  Selection selection_;
  Presenter presenter_;
  std::set<std::string> implied_;  // As a watch's client knows them.
  Time implied_at_;
  BodyReader bodies_ = cluster_.log().Bodies();
};

}  // namespace

void ReplyWithObjects(const Call& call, KubeTarget target, Page page, bool live) {
  const bool named = !target.name.empty();
  ObjectReply reply(call, std::move(target), std::move(page.moment), live);
  if (call.request.Flag("watch")) return reply.Watch();
  named ? reply.Get() : reply.List(page.from);
}

}  // namespace reckon
