#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coppice/client.h"
#include "mailbox.h"

namespace coppice::detail {

using Clock = std::chrono::steady_clock;

/// Says how one request is to be asked.
struct Asking {
  std::string_view verb;
  /// How long the service may hold it on purpose.
  Clock::duration held{};
  /// How long to go on trying. Without it, that is until the client stops.
  std::optional<Clock::duration> patience{};
  /// Give up as soon as no server can be reached, since the options are then likely to be wrong.
  bool is_first = false;
};

/// Calls the service's verbs from the client's own threads, which it blocks.
///
/// A request is sent again, unchanged, until it has a final answer:
///
///  - After a failure that may pass, it goes to the next server, with a growing pause.
///  - When its answer is late, a copy goes to the next server beside it, and the first answer to either counts.
///    Nothing else tells that a server hangs, or that the node which took the request has died.
///
/// All calls share the choice of server, so a waiting read follows a write that has found a better one.
class Service {
 public:
  Service(const Options& options, std::shared_ptr<Transport> transport, Mailbox& mailbox);

  /// Fails with the service's refusal, with kClosed, or with the last failure once the patience is spent. That has
  /// `retrying` set, unless the call is the first.
  template <class Answer>
  Result<Answer> Ask(const Asking& asking, const std::string& request) {
    std::optional<Answer> answer;
    const Result<> outcome = Call(asking, request, [&answer](std::string_view bytes) {
      answer = events::Decode<Answer>(bytes);
      return answer.has_value();
    });
    if (!outcome) {
      return outcome.error();
    }
    return std::move(*answer);
  }

  /// Returns the world's epoch, or 0 if it doesn't exist yet.
  Result<std::uint64_t> PresentEpoch(const Asking& asking = {"read"});

  /// Ends every call, now and from now on, with kClosed.
  void Stop();

 private:
  class Exchange;
  struct Shared;
  /// Takes an answer's bytes, and returns false if they make no sense.
  using Parser = std::function<bool(std::string_view)>;

  Result<> Call(const Asking& asking, const std::string& body, const Parser& parse);

  std::vector<std::string> servers_;
  /// What all requests have in common.
  Request blank_;
  std::shared_ptr<Transport> transport_;
  Mailbox& mailbox_;
  /// The transport's callbacks hold this too, since they may outlive the service.
  std::shared_ptr<Shared> shared_;
};

Error ClosedError();

}  // namespace coppice::detail
