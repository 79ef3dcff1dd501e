#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "coppice/result.h"

namespace coppice {

/// One try of a request. Over HTTP, POST the body to Url() with `Content-Type: application/protobuf`, and with
/// `Authorization: Bearer` and the secret if there is one.
struct Request {
  /// One of Options::servers.
  std::string server;
  std::string world;
  std::string verb;
  std::string user;
  std::string secret;
  std::string body;
  /// When to give up. The service holds some requests on purpose, so don't give up sooner.
  std::chrono::milliseconds timeout{};

  std::string Url() const { return server + "/v1/worlds/" + world + "/" + verb; }
};

/// What a server answered, whether it liked the request or not.
struct Response {
  /// HTTP's, or 200 where there is none.
  int status = 0;
  std::string body;
};

/// Carries requests to a server. The client does the retrying, the choice of server and all parsing.
class Transport {
 public:
  /// Takes the response, or an error: kUntrusted for a bad certificate, kForbidden for a request that the user's role
  /// rules out, kInvalid for an address of the wrong kind, and otherwise kUnavailable.
  using Done = std::function<void(Result<Response>)>;

  virtual ~Transport() = default;

  /// Begins a request, and returns without waiting for it. Several of the client's threads call this, never the
  /// game's, and several requests must be able to run at once.
  ///
  /// Call `done` at most once, on any thread. That is safe even when the client is gone.
  virtual void Send(Request request, Done done) = 0;
};

}  // namespace coppice
