#include "service.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <set>
#include <utility>

namespace coppice::detail {
namespace {

/// How late an answer may be before a copy goes out. Each later copy waits twice as long, up to kLatestCopy.
constexpr Clock::duration kFirstCopy = std::chrono::seconds(1);
/// A request that is costly to repeat waits this long from the start.
constexpr Clock::duration kLatestCopy = std::chrono::seconds(10);
/// When the transport may forget a try.
constexpr Clock::duration kTryTimeout = std::chrono::seconds(30);
constexpr Clock::duration kFirstBackoff = std::chrono::milliseconds(10);
constexpr Clock::duration kMaxBackoff = std::chrono::milliseconds(500);
/// A restart of the service is over sooner than this, and the game needn't hear of it.
constexpr Clock::duration kOutageAfter = std::chrono::seconds(2);
constexpr Clock::duration kRemindEvery = std::chrono::seconds(30);
constexpr Clock::time_point kNever = Clock::time_point::max();

/// Why a try brought no answer.
struct Setback {
  enum class Kind : std::uint8_t { kFinal, kBusy, kUnreachable };
  Kind kind;
  Error error;
};

std::vector<std::string> SplitServers(std::string_view list) {
  std::vector<std::string> servers;
  while (!list.empty()) {
    std::string_view server = list.substr(0, list.find_first_of(", "));
    list.remove_prefix(std::min(server.size() + 1, list.size()));
    if (!server.empty() && server.back() == '/') {
      server.remove_suffix(1);
    }
    if (!server.empty()) {
      servers.emplace_back(server);
    }
  }
  return servers;
}

Setback SetbackOf(const events::Error& refusal) {
  Error error(refusal.code, refusal.message);
  error.index = refusal.index;
  if (refusal.issue) {
    error.issue = refusal.issue->code;
  }
  return {refusal.retryable.value_or(false) ? Setback::Kind::kBusy : Setback::Kind::kFinal, std::move(error)};
}

/// Returns the start of a body if it is plain text, which often says what else is listening there.
std::string Quotation(std::string_view body) {
  constexpr std::size_t kLongest = 80;
  const std::string_view line = body.substr(0, std::min(body.find_first_of("\r\n"), kLongest));
  const bool is_text = std::all_of(line.begin(), line.end(), [](char c) { return c >= ' ' && c <= '~'; });
  return is_text && !line.empty() ? " (" + std::string(line) + ")" : "";
}

// A bad login or certificate is not final: an operator can mend it, and the events must still be there then.
std::optional<Setback> Judge(const std::string& server, const Result<Response>& response,
                             const std::function<bool(std::string_view)>& parse) {
  constexpr int kOk = 200;
  constexpr int kUnauthorized = 401;
  if (!response) {
    const Error& error = response.error();
    const Setback::Kind kind = error.code == codes::kForbidden ? Setback::Kind::kFinal : Setback::Kind::kUnreachable;
    return Setback{kind, {error.code, server + ": " + error.message}};
  }
  if (response->status == kUnauthorized) {
    return Setback{Setback::Kind::kUnreachable,
                   {codes::kForbidden, server + " refuses the login; give a user of its access file, and its secret"}};
  }
  const std::optional<Failure> failure = events::Decode<Failure>(response->body);
  if (failure && failure->error) {
    return SetbackOf(*failure->error);
  }
  if (response->status == kOk && parse(response->body)) {
    return std::nullopt;
  }
  return Setback{Setback::Kind::kUnreachable,
                 {codes::kUnavailable, server + " answers with status " + std::to_string(response->status) +
                                           Quotation(response->body) + ", and not as Coppice does; check the address"}};
}

}  // namespace

struct Service::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_stopped = false;
  /// The server that new tries go to.
  std::size_t server = 0;
  /// These two are about the time since any call was last answered.
  Clock::time_point failing_since = kNever;
  Clock::time_point quiet_until{};
  std::minstd_rand jitter{std::random_device()()};
};

/// One call, with all its tries. It holds the shared lock, except while it waits, sends or parses.
class Service::Exchange {
 public:
  Exchange(Service& service, const Asking& asking, const std::string& body)
      : service_(service),
        shared_(*service.shared_),
        asking_(asking),
        body_(body),
        is_cheap_(asking.verb != "state" && asking.verb != "stage"),
        lateness_(is_cheap_ ? kFirstCopy : kLatestCopy),
        deadline_(Clock::now() + asking.patience.value_or(Clock::duration{})),
        lock_(shared_.mutex) {}

  Result<> Run(const Parser& parse) {
    while (!shared_.is_stopped) {
      if (!arrivals_->empty()) {
        std::optional<Result<>> outcome = TakeArrival(parse);
        if (outcome) {
          return std::move(*outcome);
        }
      } else if (asking_.patience && Clock::now() >= deadline_) {
        return GiveUp();
      } else if (Clock::now() >= next_try_) {
        TryWhenDue();
      } else if (is_cheap_ && is_awaiting_ && server_ != shared_.server) {
        Try();
      } else {
        shared_.changed.wait_until(lock_, asking_.patience ? std::min(next_try_, deadline_) : next_try_);
      }
    }
    return ClosedError();
  }

 private:
  struct Arrival {
    int try_number;
    std::size_t server;
    Result<Response> response;
  };

  void TryWhenDue() {
    if (is_awaiting_) {
      lateness_ = std::min(2 * lateness_, kLatestCopy);
      MoveOn();
      NoteFailure(Silence());
    }
    Try();
  }

  void Try() {
    ++tries_;
    server_ = shared_.server;
    is_awaiting_ = true;
    next_try_ = Clock::now() + asking_.held + lateness_;
    lock_.unlock();

    Request request = service_.blank_;
    request.server = service_.servers_[server_];
    request.verb = asking_.verb;
    request.body = body_;
    request.timeout = std::chrono::duration_cast<std::chrono::milliseconds>(asking_.held + kTryTimeout);
    auto done = [shared = service_.shared_, arrivals = arrivals_, number = tries_,
                 server = server_](Result<Response> response) {
      const std::lock_guard lock(shared->mutex);
      arrivals->push_back({number, server, std::move(response)});
      shared->changed.notify_all();
    };
    service_.transport_->Send(std::move(request), std::move(done));
    lock_.lock();
  }

  /// Returns the call's outcome, if the oldest arrival gives one.
  std::optional<Result<>> TakeArrival(const Parser& parse) {
    const Arrival arrival = std::move(arrivals_->front());
    arrivals_->pop_front();
    lock_.unlock();
    const std::optional<Setback> setback = Judge(service_.servers_[arrival.server], arrival.response, parse);
    lock_.lock();

    if (!setback || setback->kind == Setback::Kind::kFinal) {
      shared_.failing_since = kNever;
      shared_.quiet_until = {};
      return setback ? Result<>(setback->error) : Result<>();
    }
    if (asking_.is_first && setback->kind == Setback::Kind::kUnreachable) {
      NoteUnreachable(arrival.server, setback->error);
      if (unreachable_.size() == service_.servers_.size()) {
        return Result<>(*why_unreachable_);
      }
    }
    if (arrival.try_number == tries_) {
      BackOff(*setback);
    }
    return std::nullopt;
  }

  /// Gathers each server's cause in one error. Its code is the most telling of theirs.
  void NoteUnreachable(std::size_t server, const Error& cause) {
    const bool is_new = unreachable_.insert(server).second;
    if (!why_unreachable_) {
      why_unreachable_ = cause;
    } else if (is_new) {
      why_unreachable_->message += ". " + cause.message;
      if (cause.code != codes::kUnavailable) {
        why_unreachable_->code = cause.code;
      }
    }
  }

  void BackOff(const Setback& setback) {
    if (setback.kind == Setback::Kind::kUnreachable || setback.error.code == codes::kUnavailable) {
      MoveOn();
    }
    NoteFailure(setback.error);
    std::uniform_int_distribution<Clock::rep> spread(backoff_.count() / 2, backoff_.count() * 3 / 2);
    next_try_ = Clock::now() + Clock::duration(spread(shared_.jitter));
    backoff_ = std::min(2 * backoff_, kMaxBackoff);
    is_awaiting_ = false;
  }

  /// Leaves the server of the last try, unless another call has done so already.
  void MoveOn() {
    if (shared_.server == server_) {
      shared_.server = (server_ + 1) % service_.servers_.size();
      shared_.changed.notify_all();
    }
  }

  /// Tells the game of an outage that has lasted, be it of this call or of the whole service.
  void NoteFailure(Error failure) {
    const Clock::time_point now = Clock::now();
    last_failure_ = failure;
    shared_.failing_since = std::min(shared_.failing_since, now);
    if (report_at_ == kNever) {
      report_at_ = shared_.failing_since + kOutageAfter;
    }
    if (now < report_at_ || now < shared_.quiet_until) {
      return;
    }
    report_at_ = now + kRemindEvery;
    shared_.quiet_until = report_at_;
    failure.retrying = true;
    failure.message += ". The client keeps its events, and goes on trying";
    service_.mailbox_.PostError(std::move(failure));
  }

  /// A server that has been silent for all of a short patience is left too, or no renewal would ever leave it.
  Error GiveUp() {
    if (!last_failure_) {
      MoveOn();
      NoteFailure(Silence());
    }
    last_failure_->retrying = !asking_.is_first;
    return *last_failure_;
  }

  Error Silence() const {
    return {codes::kUnavailable,
            service_.servers_[server_] + " doesn't answer; check the address, and that ingest runs"};
  }

  Service& service_;
  Shared& shared_;
  const Asking& asking_;
  const std::string& body_;
  /// A write is known by its id, and a read costs next to nothing.
  const bool is_cheap_;
  Clock::duration lateness_;
  const Clock::time_point deadline_;
  std::unique_lock<std::mutex> lock_;

  std::shared_ptr<std::deque<Arrival>> arrivals_ = std::make_shared<std::deque<Arrival>>();
  int tries_ = 0;
  /// These two are about the last try.
  std::size_t server_ = 0;
  bool is_awaiting_ = false;
  Clock::time_point next_try_{};
  Clock::duration backoff_ = kFirstBackoff;

  std::optional<Error> last_failure_;
  Clock::time_point report_at_ = kNever;
  std::set<std::size_t> unreachable_;
  std::optional<Error> why_unreachable_;
};

Service::Service(const Options& options, std::shared_ptr<Transport> transport, Mailbox& mailbox)
    : servers_(SplitServers(options.servers)),
      transport_(std::move(transport)),
      mailbox_(mailbox),
      shared_(std::make_shared<Shared>()) {
  blank_.world = options.world;
  blank_.user = options.user;
  blank_.secret = options.secret;
}

Result<> Service::Call(const Asking& asking, const std::string& body, const Parser& parse) {
  if (body.size() > limits::kMaxBatchBytes) {
    return Error(codes::kTooLarge, "the request has " + std::to_string(body.size()) + " bytes; the limit is " +
                                       std::to_string(limits::kMaxBatchBytes));
  }
  if (servers_.empty()) {
    return Error(codes::kInvalid, "Options::servers: names no server");
  }
  return Exchange(*this, asking, body).Run(parse);
}

Result<std::uint64_t> Service::PresentEpoch(const Asking& asking) {
  ReadRequest request;
  request.limit = 1;
  const Result<History> history = Ask<History>(asking, events::Encode(request));
  if (history) {
    return history->epoch;
  }
  if (history.error().code == codes::kNotFound) {
    return std::uint64_t{0};
  }
  return history.error();
}

void Service::Stop() {
  const std::lock_guard lock(shared_->mutex);
  shared_->is_stopped = true;
  shared_->changed.notify_all();
}

Error ClosedError() { return {codes::kClosed, "the client is closed"}; }

}  // namespace coppice::detail
