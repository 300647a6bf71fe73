// The console's files.
#include "service/http/api.h"

namespace reckon {

// From service/console/, which the build embeds.
std::string_view ConsolePage();
std::string_view ConsoleStyle();
std::string_view ConsoleApp();
std::string_view ConsoleCommon();
std::string_view ConsoleChart();
std::string_view ConsoleHeatMap();
std::string_view ConsoleLists();
std::string_view ConsoleDetail();

namespace {

template <std::string_view (*Content)()>
void Serve(const Call& call) {
  const std::string& path = call.request.path;
  call.reply.content_type = std::string(path.ends_with(".js")    ? "text/javascript"
                                        : path.ends_with(".css") ? "text/css"
                                                                 : "text/html") +
                            "; charset=utf-8";
  call.reply.headers = {
      "Content-Security-Policy: default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
      "Cache-Control: no-cache", "Referrer-Policy: no-referrer"};
  call.reply.body = Content();
}

}  // namespace

std::vector<Route> ConsoleRoutes() {
  return {
      {"GET", "/", "*", Serve<ConsolePage>},
      {"GET", "/console/style.css", "", Serve<ConsoleStyle>},
      {"GET", "/console/app.js", "", Serve<ConsoleApp>},
      {"GET", "/console/common.js", "", Serve<ConsoleCommon>},
      {"GET", "/console/chart.js", "", Serve<ConsoleChart>},
      {"GET", "/console/heat_map.js", "", Serve<ConsoleHeatMap>},
      {"GET", "/console/lists.js", "", Serve<ConsoleLists>},
      {"GET", "/console/detail.js", "", Serve<ConsoleDetail>},
  };
}

}  // namespace reckon
