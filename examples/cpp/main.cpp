// A small game on Coppice's C++ client. README.md says how to run it.

#include <coppice/curl_transport.h>
#include <coppice/nats_transport.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "server.h"

namespace {

constexpr const char* kUsage = R"(usage: island design           push the island's design and rules
       island SHARD [TURNS]    run a server, for so many turns or until it is interrupted

COPPICE_SERVERS lists addresses with commas, all of NATS or all of HTTP. It is nats://127.0.0.1:4222 by default.
COPPICE_USER and COPPICE_SECRET are the login, and COPPICE_CA is a certificate to trust.
)";

constexpr std::chrono::milliseconds kFrame{50};
constexpr std::chrono::milliseconds kBudget{2};
constexpr std::chrono::seconds kPatience{10};
constexpr double kLeaseSeconds = 15;

volatile std::sig_atomic_t is_interrupted = 0;

std::string Setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
  return value != nullptr ? value : otherwise;
}

/// Tells of errors, and keeps in mind whether one was final.
class Errors {
 public:
  void Tell(const coppice::Error& error) {
    // What fails after the first only repeats its cause.
    if (!has_failed_) {
      std::cerr << "island: " << error.code << ": " << error.message << '\n';
    }
    has_failed_ = has_failed_ || !error.retrying;
  }

  void Check(const coppice::Result<>& outcome) {
    if (!outcome) {
      Tell(outcome.error());
    }
  }

  bool HasFailed() const { return has_failed_; }

 private:
  bool has_failed_ = false;
};

coppice::Client Connect(const std::string& shard, Errors& errors) {
  coppice::Options options;
  options.servers = Setting("COPPICE_SERVERS", "nats://127.0.0.1:4222");
  options.world = "island";
  options.shard = shard;
  options.user = Setting("COPPICE_USER");
  options.secret = Setting("COPPICE_SECRET");
  options.space = island::kSpace;
  options.on_error = [&errors](const coppice::Error& error) { errors.Tell(error); };
  const bool is_http = options.servers.rfind("http", 0) == 0;
  const std::string ca_file = Setting("COPPICE_CA");
  return {options, is_http ? coppice::MakeCurlTransport(ca_file) : coppice::MakeNatsTransport(ca_file)};
}

void PushDesign(coppice::Client& client, Errors& errors) {
  errors.Check(client.Send(island::Rules()));
  for (std::size_t cell = 0; cell < island::kCellNames.size(); ++cell) {
    client.PushDesign(island::kCellNames.at(cell), island::DesignOf(cell));
  }
}

void Serve(coppice::Client& client, const std::string& shard, long turns, Errors& errors) {
  client.Start({true, kLeaseSeconds});
  island::Server server(client, shard);
  for (long turn = 0; turn != turns && is_interrupted == 0 && !errors.HasFailed(); ++turn) {
    errors.Check(server.Play());
    client.Tick(kBudget);
    std::cout.flush();
    std::this_thread::sleep_for(kFrame);
  }
  errors.Check(server.LeaveAll());
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const long turns = words.size() == 2 ? std::strtol(words[1].c_str(), nullptr, 10) : -1;
  if (words.empty() || words.size() > 2 || words[0].rfind('-', 0) == 0 || turns == 0) {
    std::cerr << kUsage;
    return 2;
  }
  static_cast<void>(std::signal(SIGINT, [](int /*signal*/) { is_interrupted = 1; }));

  Errors errors;
  coppice::Client client = Connect(words[0], errors);
  if (words[0] == "design") {
    PushDesign(client, errors);
  } else {
    Serve(client, words[0], turns, errors);
  }
  errors.Check(client.Close(kPatience));
  return errors.HasFailed() ? 1 : 0;
}
