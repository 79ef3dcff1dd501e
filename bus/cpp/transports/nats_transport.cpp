#include "coppice/nats_transport.h"

#include <nats/nats.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <ctime>
#include <map>
#include <mutex>
#include <random>
#include <tuple>
#include <utility>

#include "../src/worker.h"

// The client retries and picks the server, so nats.c is told to do neither. Each server has a link, which connects
// when a request needs it. When a connection breaks, its requests fail at once, and the next one makes another.
namespace coppice {
namespace {

using Deadline = std::chrono::steady_clock::time_point;

constexpr std::int64_t kHandshakeTimeoutMs = 2000;
/// A server that hangs loses its connection after some ten seconds.
constexpr std::int64_t kPingIntervalMs = 3000;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// The requests that await their replies on one connection.
class Inbox {
 public:
  /// Returns the last word of the request's reply subject.
  std::uint64_t Expect(std::string subject, Deadline deadline, Transport::Done done) {
    const std::lock_guard lock(mutex_);
    // The client has sent those again, so nobody waits for them.
    const Deadline now = std::chrono::steady_clock::now();
    for (auto entry = awaited_.begin(); entry != awaited_.end();) {
      entry = entry->second.deadline < now ? awaited_.erase(entry) : std::next(entry);
    }
    ++last_number_;
    awaited_[last_number_] = {std::move(subject), deadline, std::move(done)};
    return last_number_;
  }

  void Answer(std::uint64_t number, Result<Response> response) {
    std::unique_lock lock(mutex_);
    const auto entry = awaited_.extract(number);
    lock.unlock();
    if (entry) {
      entry.mapped().done(std::move(response));
    }
  }

  void FailAll(const Error& error) {
    for (const auto& [number, subject] : Subjects()) {
      Answer(number, error);
    }
  }

  /// NATS drops what a user may not send, and tells only the connection, in words that quote the subject.
  void FailForbidden(std::string_view complaint) {
    for (const auto& [number, subject] : Subjects()) {
      if (complaint.find('"' + subject + '"') != std::string_view::npos) {
        Answer(number, Error(codes::kForbidden, "this NATS user may not send to " + subject +
                                                    "; connect as one whose role has that verb and world"));
      }
    }
  }

 private:
  struct Awaited {
    std::string subject;
    Deadline deadline;
    Transport::Done done;
  };

  std::map<std::uint64_t, std::string> Subjects() {
    const std::lock_guard lock(mutex_);
    std::map<std::uint64_t, std::string> subjects;
    for (const auto& [number, awaited] : awaited_) {
      subjects[number] = awaited.subject;
    }
    return subjects;
  }

  std::mutex mutex_;
  std::uint64_t last_number_ = 0;
  std::map<std::uint64_t, Awaited> awaited_;
};

// nats.c calls these on threads of its own, even after a connection is destroyed. So the connection and the
// subscription each get a reference to the inbox, which their last callback gives up.
using InboxReference = std::shared_ptr<Inbox>;

Inbox& InboxOf(void* closure) { return **static_cast<InboxReference*>(closure); }

void ReleaseInbox(void* closure) { delete static_cast<InboxReference*>(closure); }

void OnReply(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsMsg* message, void* closure) {
  const Owned<natsMsg> owned(message, natsMsg_Destroy);
  const std::string_view subject = natsMsg_GetSubject(message);
  const std::uint64_t number = std::strtoull(subject.data() + subject.rfind('.') + 1, nullptr, 10);
  if (natsMsg_IsNoResponders(message)) {
    InboxOf(closure).Answer(
        number, Error(codes::kUnavailable, "no Coppice service answers on this NATS server; start ingest with --nats"));
    return;
  }
  const auto size = static_cast<std::size_t>(natsMsg_GetDataLength(message));
  InboxOf(closure).Answer(number, Response{200, size == 0 ? "" : std::string(natsMsg_GetData(message), size)});
}

void OnComplaint(natsConnection* connection, natsSubscription* /*subscription*/, natsStatus status, void* closure) {
  const char* complaint = nullptr;
  natsConnection_GetLastError(connection, &complaint);
  if (status == NATS_NOT_PERMITTED && complaint != nullptr) {
    // The next complaint overwrites this one. A request whose complaint is lost so is tried again, and gets another.
    InboxOf(closure).FailForbidden(std::string(complaint));
  }
}

void OnClosed(natsConnection* /*connection*/, void* closure) {
  InboxOf(closure).FailAll({codes::kUnavailable, "the connection to NATS broke; check that ingest runs"});
  ReleaseInbox(closure);
}

/// Explains the failure that this thread's last call to nats.c has had.
Result<Response> ConnectionFailure(natsStatus status) {
  constexpr int kUnauthorized = 401;
  const char* detail = nats_GetLastError(nullptr);
  std::string cause = detail != nullptr ? detail : natsStatus_GetText(status);
  // nats.c begins with its own file and line.
  const std::size_t location_end = cause.find("): ");
  if (cause.rfind('(', 0) == 0 && location_end != std::string::npos) {
    cause.erase(0, location_end + 3);
  }
  switch (status) {
    case NATS_CONNECTION_AUTH_FAILED:
      return Response{kUnauthorized, {}};
    case NATS_SSL_ERROR:
    case NATS_SECURE_CONNECTION_WANTED:
      return Error(codes::kUntrusted,
                   cause + "; give the transport the server's certificate, and use a host that it names");
    default:
      return Error(codes::kUnavailable, cause + "; check the address, and that ingest runs");
  }
}

/// Returns the header that proves to the service whose a request is, since NATS doesn't tell it (docs/access.md).
std::string SignatureOf(const Request& request, const std::string& subject) {
  const std::string time = std::to_string(std::time(nullptr));
  const std::string text = subject + " " + time + "\n" + request.body;
  std::array<unsigned char, 32> mac{};
  HMAC(EVP_sha256(), request.secret.data(), static_cast<int>(request.secret.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), mac.data(), nullptr);
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string header = request.user + " " + time + " ";
  for (const unsigned char byte : mac) {
    header += kDigits[byte / 16U];
    header += kDigits[byte % 16U];
  }
  return header;
}

/// One user's way to one server. Only its own thread waits for that server.
class Link {
 public:
  explicit Link(std::string ca_file) : ca_file_(std::move(ca_file)) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  ~Link() {
    is_stopping_ = true;
    worker_.Join();
  }

  void Send(Request request, Transport::Done done) {
    const Deadline now = std::chrono::steady_clock::now();
    worker_.Post([this, now, request = std::move(request), done = std::move(done)] {
      if (!is_stopping_) {
        Publish(request, now, done);
      }
    });
  }

 private:
  void Publish(const Request& request, Deadline made_at, const Transport::Done& done) {
    const bool is_connected = connection_ && !natsConnection_IsClosed(connection_.get());
    // Requests that queued up behind an attempt to connect share its failure, or they would each wait as long.
    if (!is_connected && made_at >= failed_at_) {
      const natsStatus status = Connect(request);
      if (status != NATS_OK) {
        failure_ = ConnectionFailure(status);
        failed_at_ = std::chrono::steady_clock::now();
        connection_.reset();
      }
    }
    if (!connection_) {
      done(failure_);
      return;
    }
    const std::string subject = "coppice.v1." + request.world + "." + request.verb;
    const std::uint64_t number = inbox_->Expect(subject, made_at + request.timeout, done);
    const std::string reply = reply_prefix_ + std::to_string(number);
    natsMsg* message = nullptr;
    natsStatus status = natsMsg_Create(&message, subject.c_str(), reply.c_str(), request.body.data(),
                                       static_cast<int>(request.body.size()));
    const Owned<natsMsg> owned(message, natsMsg_Destroy);
    status = status == NATS_OK ? natsMsgHeader_Set(message, "Content-Type", "application/protobuf") : status;
    if (status == NATS_OK && request.verb == "control" && !request.user.empty() && !request.secret.empty()) {
      status = natsMsgHeader_Set(message, "Coppice-Login", SignatureOf(request, subject).c_str());
    }
    status = status == NATS_OK ? natsConnection_PublishMsg(connection_.get(), message) : status;
    if (status != NATS_OK) {
      inbox_->Answer(number, ConnectionFailure(status));
    }
  }

  natsStatus Connect(const Request& request) {
    subscription_.reset();
    connection_.reset();
    inbox_ = std::make_shared<Inbox>();
    // A user may subscribe only below _INBOX and its own name.
    reply_prefix_ = "_INBOX." + (request.user.empty() ? "" : request.user + ".") + RandomWord() + ".";

    natsOptions* options = nullptr;
    natsStatus status = natsOptions_Create(&options);
    const Owned<natsOptions> owned(options, natsOptions_Destroy);
    auto reference = std::make_unique<InboxReference>(inbox_);
    status = status == NATS_OK ? Configure(options, request, reference.get()) : status;
    natsConnection* connection = nullptr;
    status = status == NATS_OK ? natsConnection_Connect(&connection, options) : status;
    if (status != NATS_OK) {
      return status;
    }
    static_cast<void>(reference.release());
    connection_.reset(connection);
    return Subscribe();
  }

  natsStatus Configure(natsOptions* options, const Request& request, InboxReference* inbox) const {
    // These fail only on arguments that are never given here.
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetTimeout(options, kHandshakeTimeoutMs);
    natsOptions_SetWriteDeadline(options, kPingIntervalMs);
    natsOptions_SetPingInterval(options, kPingIntervalMs);
    natsOptions_SetErrorHandler(options, OnComplaint, inbox);
    natsOptions_SetClosedCB(options, OnClosed, inbox);

    natsStatus status = natsOptions_SetURL(options, request.server.c_str());
    if (status == NATS_OK && !request.secret.empty()) {
      status = natsOptions_SetUserInfo(options, request.user.c_str(), request.secret.c_str());
    }
    if (status == NATS_OK && (request.server.rfind("tls://", 0) == 0 || !ca_file_.empty())) {
      status = natsOptions_SetSecure(options, true);
      // Some builds of nats.c would otherwise take a trusted certificate for any host.
      status = status == NATS_OK ? natsOptions_SetExpectedHostname(options, HostOf(request.server).c_str()) : status;
    }
    if (status == NATS_OK && !ca_file_.empty()) {
      status = natsOptions_LoadCATrustedCertificates(options, ca_file_.c_str());
    }
    return status;
  }

  natsStatus Subscribe() {
    auto* reference = new InboxReference(inbox_);
    natsSubscription* subscription = nullptr;
    const std::string replies = reply_prefix_ + "*";
    const natsStatus status =
        natsConnection_Subscribe(&subscription, connection_.get(), replies.c_str(), OnReply, reference);
    if (status != NATS_OK) {
      ReleaseInbox(reference);
      return status;
    }
    subscription_.reset(subscription);
    // If this fails, the connection has closed already. A reply may still be on its way, so the reference must stay.
    return natsSubscription_SetOnCompleteCB(subscription, ReleaseInbox, reference);
  }

  static std::string HostOf(const std::string& server) {
    const std::string address = server.substr(server.find("://") + 3);
    return address.rfind('[', 0) == 0 ? address.substr(1, address.find(']') - 1) : address.substr(0, address.find(':'));
  }

  static std::string RandomWord() {
    std::random_device entropy;
    std::string word;
    for (int i = 0; i < 3; ++i) {
      word += std::to_string(entropy());
    }
    return word;
  }

  const std::string ca_file_;
  std::atomic<bool> is_stopping_{false};
  InboxReference inbox_;
  std::string reply_prefix_;
  Owned<natsConnection> connection_{nullptr, natsConnection_Destroy};
  Owned<natsSubscription> subscription_{nullptr, natsSubscription_Destroy};
  /// These two are about the last attempt to connect that failed.
  Result<Response> failure_;
  Deadline failed_at_{};
  detail::Worker worker_;
};

class NatsTransport final : public Transport {
 public:
  explicit NatsTransport(std::string ca_file) : ca_file_(std::move(ca_file)) {}

  void Send(Request request, Done done) override {
    if (request.server.rfind("nats://", 0) != 0 && request.server.rfind("tls://", 0) != 0) {
      done(Error(codes::kInvalid, "this transport needs an address such as nats://127.0.0.1:4222, or with tls"));
      return;
    }
    const std::lock_guard lock(mutex_);
    Link& link = links_.try_emplace({request.server, request.user, request.secret}, ca_file_).first->second;
    link.Send(std::move(request), std::move(done));
  }

 private:
  const std::string ca_file_;
  std::mutex mutex_;
  /// By server, user and secret.
  std::map<std::tuple<std::string, std::string, std::string>, Link> links_;
};

}  // namespace

std::shared_ptr<Transport> MakeNatsTransport(std::string ca_file) {
  return std::make_shared<NatsTransport>(std::move(ca_file));
}

}  // namespace coppice
