#include "coppice/curl_transport.h"

#include <curl/curl.h>

#include <array>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace coppice {
namespace {

constexpr long kConnectTimeoutMs = 3000;
constexpr int kLongestPollMs = 1000;
/// No answer of the service's comes near this.
constexpr std::size_t kMaxResponseBytes = std::size_t{64} << 20U;

/// One request, with all that libcurl reads from and writes to while it runs.
class Transfer {
 public:
  Transfer(Request request, Transport::Done done, const std::string& ca_file)
      : request_(std::move(request)), done_(std::move(done)) {
    AddHeader("Content-Type: application/protobuf");
    // Otherwise a large body waits a round trip for leave to be sent.
    AddHeader("Expect:");
    if (!request_.secret.empty()) {
      AddHeader("Authorization: Bearer " + request_.secret);
    }
    CURL* easy = Handle();
    curl_easy_setopt(easy, CURLOPT_URL, request_.Url().c_str());
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request_.body.data());
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, &Transfer::Receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &response_.body);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, cause_.data());
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, static_cast<long>(request_.timeout.count()));
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, kConnectTimeoutMs);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    // HTTP/2 would put a request's copy on the very connection that hangs.
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    if (!ca_file.empty()) {
      curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file.c_str());
      curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
    }
  }

  CURL* Handle() const { return easy_.get(); }

  void Finish(CURLcode code) {
    const std::string cause = cause_[0] != '\0' ? cause_.data() : curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
      done_(Error(codes::kUntrusted,
                  cause + "; give the transport the server's certificate, and use a host that it names"));
    } else if (code != CURLE_OK) {
      done_(Error(codes::kUnavailable, cause + "; check the address, and that ingest runs"));
    } else {
      long status = 0;
      curl_easy_getinfo(Handle(), CURLINFO_RESPONSE_CODE, &status);
      response_.status = static_cast<int>(status);
      done_(std::move(response_));
    }
  }

 private:
  static std::size_t Receive(char* data, std::size_t /*one*/, std::size_t size, void* target) {
    std::string& body = *static_cast<std::string*>(target);
    if (body.size() + size > kMaxResponseBytes) {
      return 0;
    }
    body.append(data, size);
    return size;
  }

  void AddHeader(const std::string& header) { headers_.reset(curl_slist_append(headers_.release(), header.c_str())); }

  Request request_;
  Transport::Done done_;
  Response response_;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
};

/// Runs all requests on one thread, which keeps their connections for the next.
class CurlTransport final : public Transport {
 public:
  explicit CurlTransport(std::string ca_file) : ca_file_(std::move(ca_file)), thread_(&CurlTransport::Run, this) {}
  CurlTransport(const CurlTransport&) = delete;
  CurlTransport& operator=(const CurlTransport&) = delete;

  ~CurlTransport() override {
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
    }
    curl_multi_wakeup(multi_);
    thread_.join();
    curl_multi_cleanup(multi_);
  }

  void Send(Request request, Done done) override {
    if (request.server.rfind("http://", 0) != 0 && request.server.rfind("https://", 0) != 0) {
      done(Error(codes::kInvalid, "this transport needs an address such as http://127.0.0.1:8422, or with https"));
      return;
    }
    auto transfer = std::make_unique<Transfer>(std::move(request), std::move(done), ca_file_);
    {
      const std::lock_guard lock(mutex_);
      waiting_.push_back(std::move(transfer));
    }
    curl_multi_wakeup(multi_);
  }

 private:
  void Run() {
    while (BeginWaiting()) {
      int count = 0;
      curl_multi_perform(multi_, &count);
      for (const CURLMsg* end = curl_multi_info_read(multi_, &count); end != nullptr;
           end = curl_multi_info_read(multi_, &count)) {
        const CURLcode code = end->data.result;
        const auto entry = running_.extract(end->easy_handle);
        curl_multi_remove_handle(multi_, entry.key());
        entry.mapped()->Finish(code);
      }
      curl_multi_poll(multi_, nullptr, 0, kLongestPollMs, nullptr);
    }
    for (const auto& [handle, transfer] : running_) {
      curl_multi_remove_handle(multi_, handle);
    }
    running_.clear();
  }

  /// Returns false once the transport is stopping.
  bool BeginWaiting() {
    const std::lock_guard lock(mutex_);
    for (std::unique_ptr<Transfer>& transfer : std::exchange(waiting_, {})) {
      CURL* handle = transfer->Handle();
      if (curl_multi_add_handle(multi_, handle) == CURLM_OK) {
        running_[handle] = std::move(transfer);
      } else {
        transfer->Finish(CURLE_FAILED_INIT);
      }
    }
    return !is_stopping_;
  }

  const std::string ca_file_;
  CURLM* multi_ = curl_multi_init();
  std::map<CURL*, std::unique_ptr<Transfer>> running_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Transfer>> waiting_;
  bool is_stopping_ = false;

  std::thread thread_;
};

}  // namespace

std::shared_ptr<Transport> MakeCurlTransport(std::string ca_file) {
  // It is never undone, since the rest of the program may use libcurl too. If it fails, so does each request.
  [[maybe_unused]] static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  return std::make_shared<CurlTransport>(std::move(ca_file));
}

}  // namespace coppice
