#include "client/reckon_api.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace reckon {

RemoteApi::RemoteApi(std::string server, std::string cluster, Credentials credentials)
    : server_(std::move(server)), cluster_(std::move(cluster)), credentials_(std::move(credentials)) {
  while (server_.ends_with('/')) server_.pop_back();
}

std::string RemoteApi::Call(ApiCall call) {
  std::string url = server_ + call.path + "?cluster=" + UrlEscaped(cluster_);
  for (const auto& [name, value] : call.parameters) {
    if (!value.empty()) url += '&' + name + '=' + UrlEscaped(value);
  }
  std::vector<std::string> headers{"Content-Type: application/json"};
  if (!credentials_.token.empty()) headers.push_back("Authorization: Bearer " + Printable(credentials_.token));
  HttpResponse response;
  try {
    response = http_.Send({call.method, url, headers, call.body, std::move(call.stream), credentials_.connection,
                           call.quiet_max, call.cancelled});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
    throw Error(error.code(), "no answer from {} ({}); {}", Printable(server_), error.what(),
                server_.starts_with("https:") ? "check that it serves HTTPS, that --server-ca has signed its "
                                                "certificate for this name, and any --client-cert and --client-key"
                                              : "start `reckon serve`, name another server or https:// with --server, "
                                                "or use --data DIR to work without one");
  }
  if (!response.ok()) ThrowErrorReply(response.status, response.body);
  return std::move(response.body);
}

void ThrowErrorReply(long status, std::string_view body) {
  JsonParser parser;
  const Json reply = parser.TryParse(body).value_or(Json());
  const Json error = reply["error"];
  if (!error["message"]) {
    ErrorCode code = ErrorCode::kUnavailable;
    // The routes under /kube refuse as Kubernetes does.
    for (const ErrorCode refusal :
         {ErrorCode::kForbidden, ErrorCode::kNotFound, ErrorCode::kMethodNotAllowed, ErrorCode::kGone}) {
      if (reply["kind"].String() == "Status" && HttpStatus(refusal) == status) code = refusal;
    }
    throw Error(code, "the server answered {} with {}; check that it is reckon", status, Quoted(body));
  }
  throw Error(ErrorNamed(error["code"].String()), "{}", Printable(error["message"].String()));
}

ByteSink ByLine(std::function<void(std::string_view line)> handle) {
  return [handle = std::move(handle), partial = std::string()](std::string_view bytes) mutable {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
      handle(partial.empty() ? bytes.substr(0, end) : partial.append(bytes.substr(0, end)));
      partial.clear();
    }
    partial += bytes;
  };
}

}  // namespace reckon
