#include "service/http/server.h"

#include <poll.h>
#include <spdlog/spdlog.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/url/parse.hpp>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "model/text.h"

namespace reckon {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using std::chrono::milliseconds;
using Tcp = asio::ip::tcp;

constexpr std::size_t kConnectionsMax = 1024;
constexpr std::uint32_t kHeaderBytesMax = 65'536;
constexpr std::size_t kReadBufferBytes = 2 * std::size_t{kHeaderBytesMax};
constexpr milliseconds kIdlePatience{120'000};
constexpr milliseconds kWritePatience{60'000};
constexpr milliseconds kForever{-1};
constexpr milliseconds kLingerSilence{1000};
constexpr std::chrono::seconds kLingerMax{10};

// A socket whose blocking calls give up after a while, which Asio's own do not.
class PatientSocket {
 public:
  explicit PatientSocket(Tcp::socket& socket) : socket_(socket) { socket_.non_blocking(true); }

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers, error_code& error) {
    return Retry(POLLIN, read_patience, error, [&] { return socket_.read_some(buffers, error); });
  }
  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers, error_code& error) {
    return Retry(POLLOUT, kWritePatience, error, [&] { return socket_.write_some(buffers, error); });
  }
  // Beast wants to see this, but does not call it.
  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers);

  bool Await(short events, milliseconds patience) {
    pollfd watched{.fd = socket_.native_handle(), .events = events};
    return TEMP_FAILURE_RETRY(::poll(&watched, 1, static_cast<int>(patience.count()))) > 0;
  }

  milliseconds read_patience = kIdlePatience;

 private:
  template <typename Try>
  std::size_t Retry(short events, milliseconds patience, error_code& error, const Try& attempt) {
    std::size_t size = attempt();
    for (; error == asio::error::would_block; size = attempt()) {
      if (Await(events, patience)) continue;
      error = asio::error::timed_out;
      break;
    }
    return size;
  }

  Tcp::socket& socket_;
};

// One request on a connection.
class Exchange final : public Reply {
 public:
  Exchange(PatientSocket& socket, boost::beast::flat_buffer& buffer) : socket_(socket), buffer_(buffer) {
    parser_.header_limit(kHeaderBytesMax);
    parser_.body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  // Returns whether the connection can take another request.
  bool Run(const HttpServer::Handler& handler) {
    socket_.read_patience = kIdlePatience;
    error_code error;
    http::read_header(socket_, buffer_, parser_, error);
    if (error && (!parser_.got_some() || error == asio::error::timed_out)) return false;
    try {
      if (error) {
        throw Error(error == http::error::header_limit ? ErrorCode::kTooLarge : ErrorCode::kBadInput,
                    "the request cannot be read ({}); send plain HTTP/1.1, with at most {} bytes of headers",
                    error.message(), kHeaderBytesMax);
      }
      handler(ReadRequest(), *this);
    } catch (const Error& failure) {
      Fail(failure);
    } catch (const std::exception& failure) {
      Fail(Error(ErrorCode::kInternal, "{}; please report this", Printable(failure.what())));
    }
    keep_alive_ = parser_.is_done() && parser_.keep_alive() && parser_.get().version() > 10;
    if (content_type == "application/json" && !body.ends_with('\n')) body += '\n';
    Send(true);
    return keep_alive_;
  }

  void Flush() override { Send(false); }
  bool Abandoned() override { return socket_.Await(POLLRDHUP, milliseconds(0)); }

 private:
  Request ReadRequest() {
    const auto url = boost::urls::parse_origin_form(Escaped(parser_.get().target()));
    if (!url) throw Error(ErrorCode::kBadInput, "the URL is malformed; percent-encode its parameters");
    Request request{.method = std::string(parser_.get().method_string()), .path = url->path()};
    boost::urls::encoding_opts form;
    form.space_as_plus = true;
    for (const auto& parameter : url->encoded_params()) {
      if (!parameter.key.empty())
        request.parameters.emplace_back(parameter.key.decode(form), parameter.value.decode(form));
    }
    request.body = [this](std::span<char> out) { return ReadBody(out); };
    return request;
  }

  // Selectors are typed into curl with < and > as they are.
  const std::string& Escaped(std::string_view target) {
    for (const char byte : target)
      target_ += byte == '<' || byte == '>' ? fmt::format("%{:X}", int{byte}) : std::string{byte};
    return target_;
  }

  std::size_t ReadBody(std::span<char> out) {
    if (!std::exchange(reading_body_, true)) {
      if (boost::beast::iequals(parser_.get()[http::field::expect], "100-continue"))
        Write("HTTP/1.1 100 Continue\r\n\r\n");
      if (parser_.chunked()) socket_.read_patience = kForever;
      buffer_.reserve(kHeaderBytesMax);
    }
    auto& window = parser_.get().body();
    window = {.data = out.data(), .size = out.size()};
    while (!parser_.is_done() && window.size == out.size()) {
      error_code error;
      http::read_some(socket_, buffer_, parser_, error);
      if (error && error != http::error::need_buffer) {
        throw Error(ErrorCode::kBadInput, "the body was cut off ({}); send it again", error.message());
      }
    }
    return out.size() - window.size;
  }

  // Once the reply has begun, only a broken connection can tell the client that it is incomplete.
  void Fail(const Error& failure) {
    if (HttpStatus(failure.code()) == 500 && !client_gone_) spdlog::error("{}", failure.what());
    if (begun_) throw failure;
    BeginError(failure).EndObject();
  }

  void Send(bool last) {
    const bool parsed = parser_.is_header_done();
    const bool chunked = (begun_ || !last) && parsed && parser_.get().version() > 10;
    std::string head;
    if (!std::exchange(begun_, true)) {
      head = fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nX-Content-Type-Options: nosniff\r\n", status,
                         std::string_view(http::obsolete_reason(static_cast<http::status>(status))), content_type);
      if (last) head += fmt::format("Content-Length: {}\r\n", body.size());
      if (chunked) head += "Transfer-Encoding: chunked\r\n";
      head += last && !keep_alive_ ? "Connection: close\r\n\r\n" : "\r\n";
    }
    if (parsed && parser_.get().method() == http::verb::head) {
      Write(head);
    } else if (chunked && !body.empty()) {
      Write(head + fmt::format("{:x}\r\n", body.size()), body, last ? "\r\n0\r\n\r\n" : "\r\n");
    } else {
      Write(head, body, chunked && last ? "0\r\n\r\n" : "");
    }
    body.clear();
  }

  void Write(std::string_view first, std::string_view second = {}, std::string_view third = {}) {
    error_code error;
    asio::write(socket_, std::array{asio::buffer(first), asio::buffer(second), asio::buffer(third)}, error);
    client_gone_ = error.failed();
    if (client_gone_) throw boost::system::system_error(error);
  }

  PatientSocket& socket_;
  boost::beast::flat_buffer& buffer_;
  http::request_parser<http::buffer_body> parser_;
  std::string target_;
  bool reading_body_ = false;
  bool begun_ = false;
  bool keep_alive_ = false;
  bool client_gone_ = false;
};

void Converse(Tcp::socket& connection, const HttpServer::Handler& handler) {
  connection.set_option(Tcp::no_delay(true));
  connection.set_option(Tcp::socket::keep_alive(true));
  PatientSocket socket(connection);
  boost::beast::flat_buffer buffer(kReadBufferBytes);
  while (Exchange(socket, buffer).Run(handler)) {
  }
  // Closing with bytes unread would reset the connection, and a client that is still sending would miss the reply.
  connection.shutdown(Tcp::socket::shutdown_send);
  socket.read_patience = kLingerSilence;
  buffer.clear();
  error_code error;
  for (const auto end = std::chrono::steady_clock::now() + kLingerMax;
       !error && std::chrono::steady_clock::now() < end;) {
    socket.read_some(buffer.prepare(kReadBufferBytes), error);
  }
}

void RefuseAsBusy(const Request& /*request*/, Reply& /*reply*/) {
  throw Error(ErrorCode::kUnavailable, "the server has its limit of {} connections; close some and try again",
              kConnectionsMax);
}

}  // namespace

class HttpServer::Listener {
 public:
  explicit Listener(const std::string& address) {
    const std::size_t colon = address.rfind(':');
    const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
    if (!ParseNumber<std::uint16_t>(port)) {
      throw Error(ErrorCode::kBadInput, "cannot listen on {}; write HOST:PORT, such as 127.0.0.1:7420",
                  Quoted(address));
    }
    std::string host = address.substr(0, colon);
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    try {
      acceptor_ = Tcp::acceptor(context_, *Tcp::resolver(context_).resolve(host, port, Tcp::resolver::passive).begin());
    } catch (const boost::system::system_error& error) {
      throw Error(ErrorCode::kConflict, "cannot listen on {} ({}); choose another address with --listen",
                  Quoted(address), error.code().message());
    }
  }

  ~Listener() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    ::shutdown(acceptor_.native_handle(), SHUT_RD);
    // Replies that are under way get a moment to finish.
    for (const int how : {SHUT_RD, SHUT_RDWR}) {
      for (const int connection : connections_) ::shutdown(connection, how);
      closed_.wait_for(lock, std::chrono::seconds(5), [&] { return connections_.empty(); });
    }
    closed_.wait(lock, [&] { return connections_.empty(); });
    lock.unlock();
    if (accepting_.joinable()) accepting_.join();
  }

  void Start(Handler handler) {
    handler_ = std::move(handler);
    accepting_ = std::thread([this] {
      while (AcceptOne()) {
      }
    });
  }

  std::string url() const {
    const Tcp::endpoint local = acceptor_.local_endpoint();
    const std::string host = local.address().to_string();
    return fmt::format("http://{}:{}", local.address().is_v6() ? '[' + host + ']' : host, local.port());
  }

 private:
  bool AcceptOne() {
    error_code error;
    auto connection = std::make_unique<Tcp::socket>(acceptor_.accept(error));
    // Out of descriptors, say: trying again at once would only spin.
    if (error) std::this_thread::sleep_for(milliseconds(10));
    const std::lock_guard lock(mutex_);
    if (stopping_ || error || connections_.size() >= 2 * kConnectionsMax) return !stopping_;
    const int descriptor = connection->native_handle();
    try {
      std::thread(&Listener::Serve, this, std::move(connection), connections_.size() >= kConnectionsMax).detach();
      connections_.insert(descriptor);
    } catch (const std::system_error& failure) {
      spdlog::warn("a connection was dropped for want of a thread: {}", failure.what());
    }
    return true;
  }

  void Serve(std::unique_ptr<Tcp::socket> connection, bool busy) {
    try {
      Converse(*connection, busy ? RefuseAsBusy : handler_);
    } catch (const std::exception& error) {
      spdlog::debug("a connection ended: {}", error.what());
    }
    const std::lock_guard lock(mutex_);
    connections_.erase(connection->native_handle());
    connection.reset();
    closed_.notify_all();
  }

  asio::io_context context_;
  Tcp::acceptor acceptor_{context_};
  Handler handler_;
  std::thread accepting_;
  std::mutex mutex_;
  std::condition_variable closed_;
  std::set<int> connections_;
  bool stopping_ = false;
};

HttpServer::HttpServer(const std::string& address) : listener_(std::make_unique<Listener>(address)) {}

HttpServer::~HttpServer() = default;

void HttpServer::Start(Handler handler) { listener_->Start(std::move(handler)); }

std::string HttpServer::url() const { return listener_->url(); }

}  // namespace reckon
