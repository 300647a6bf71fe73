// The console's files.
#include "api/api.h"

namespace reckon {

// From console/, which the build embeds.
std::string_view ConsolePage();
std::string_view ConsoleStyle();
std::string_view ConsoleScript();

namespace {

template <std::string_view (*Content)()>
void Serve(const Call& call) {
  const std::string& path = call.request.path;
  call.reply.content_type = std::string(path.ends_with(".js")    ? "text/javascript"
                                        : path.ends_with(".css") ? "text/css"
                                                                 : "text/html") +
                            "; charset=utf-8";
  call.reply.headers = {
      {"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'"},
      {"Cache-Control", "no-cache"},
      {"Referrer-Policy", "no-referrer"}};
  call.reply.body = Content();
}

}  // namespace

std::vector<Route> ConsoleRoutes() {
  return {
      {"GET", "/", "*", Serve<ConsolePage>, Scope::kOpen, {.summary = "The console", .content_type = "text/html"}},
      {"GET", "/console/app.css", "", Serve<ConsoleStyle>, Scope::kOpen},
      {"GET", "/console/app.js", "", Serve<ConsoleScript>, Scope::kOpen},
  };
}

}  // namespace reckon
