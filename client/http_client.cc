#include "client/http_client.h"

#include <curl/curl.h>

#include <array>
#include <exception>

#include "model/error.h"
#include "model/text.h"

namespace reckon {
namespace {

constexpr long kConnectSeconds = 10;

struct Transfer {
  CURL* curl;
  const HttpRequest& request;
  HttpResponse response;
  std::exception_ptr failure;
};

std::size_t Receive(const char* data, std::size_t /*one*/, std::size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &transfer.response.status);
  try {
    if (transfer.request.stream && transfer.response.ok()) {
      transfer.request.stream({data, size});
    } else {
      transfer.response.body.append(data, size);
    }
    return size;
  } catch (...) {
    transfer.failure = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

}  // namespace

HttpClient::HttpClient() : curl_(curl_easy_init(), curl_easy_cleanup) {
  if (!curl_) throw std::bad_alloc();
}

HttpResponse HttpClient::Send(const HttpRequest& request) {
  CURL* curl = curl_.get();
  Transfer transfer{curl, request};
  std::array<char, CURL_ERROR_SIZE> reason{};
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                                   curl_slist_free_all);
  for (const std::string& header : request.headers) curl_slist_append(headers.get(), header.c_str());

  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "reckon");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 262'144L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  if (request.method != "GET") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  }
  const CURLcode result = curl_easy_perform(curl);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (result != CURLE_OK) {
    throw Error(ErrorCode::kUnavailable, "{}", Printable(reason[0] != 0 ? reason.data() : curl_easy_strerror(result)));
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer.response.status);
  return std::move(transfer.response);
}

std::string UrlEscaped(std::string_view text) {
  if (text.empty()) return {};
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

}  // namespace reckon
