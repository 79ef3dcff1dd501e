// Measures what the client costs the game thread, for a component of a million instances and against a real service.
// bench/run builds and starts it.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <random>
#include <thread>

#include "coppice/coppice.h"
#include "coppice/curl_transport.h"

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kInstances = 1'000'000;
constexpr std::size_t kFellings = 100'000;
constexpr std::size_t kFellingsPerFrame = 100;
/// On a busy machine the service may fall behind, and the felling then waits for it.
constexpr std::size_t kPauseAtBytes = std::size_t{1} << 20U;
constexpr std::chrono::microseconds kBudget{1000};
/// What is left of a short frame, in which the game would do other things.
constexpr std::chrono::milliseconds kRestOfFrame{3};

[[noreturn]] void Quit(const coppice::Error& error) {
  std::cerr << "benchmark: " << error.code << ": " << error.message << '\n';
  std::_Exit(1);
}

/// Leaves out the time for which the machine ran something else, and so tells the client's delays from the machine's.
double ThreadMicroseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

class Timings {
 public:
  template <class Action>
  void Time(Action action) {
    const double thread_start = ThreadMicroseconds();
    const Clock::time_point start = Clock::now();
    action();
    microseconds_.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    longest_on_cpu_ = std::max(longest_on_cpu_, ThreadMicroseconds() - thread_start);
  }

  static void PrintHeading() {
    std::cout << std::left << std::setw(40) << "microseconds" << std::right;
    for (const char* column : {"count", "mean", "median", "99%", "99.9%", "longest", "on CPU"}) {
      std::cout << std::setw(10) << column;
    }
    std::cout << '\n';
  }

  void Print(const std::string& name) {
    std::sort(microseconds_.begin(), microseconds_.end());
    const std::size_t count = microseconds_.size();
    const double mean = std::accumulate(microseconds_.begin(), microseconds_.end(), 0.0) / static_cast<double>(count);
    std::cout << std::left << std::setw(40) << name << std::right << std::setw(10) << count << std::fixed
              << std::setprecision(1) << std::setw(10) << mean;
    for (const std::size_t thousandths : {500U, 990U, 999U, 1000U}) {
      std::cout << std::setw(10) << microseconds_[(count - 1) * thousandths / 1000];
    }
    std::cout << std::setw(10) << longest_on_cpu_ << std::endl;
  }

 private:
  std::vector<double> microseconds_;
  double longest_on_cpu_ = 0;
};

coppice::Component MillionPines() {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> coordinate(0, 800'000);
  coppice::Component pines{"Foliage", "Pines", "SM_Pine", std::vector<coppice::Instance>(kInstances)};
  for (coppice::Instance& pine : pines.instances) {
    pine.at = {coordinate(random), coordinate(random), coordinate(random) / 100};
  }
  return pines;
}

/// A game server. Its list only counts, so that all the time is the client's.
class Server final : coppice::LevelListener, coppice::InstanceList {
 public:
  explicit Server(const coppice::Options& options) : client_(options, coppice::MakeCurlTransport()) { client_.Start(); }

  void PushDesign() {
    coppice::DesignBuilder builder;
    builder.AddComponent(MillionPines());
    client_.PushDesign("Forest", builder.Build());
    Flush(nullptr);
  }

  /// Returns the time of the entry, and of each tick until the level is loaded.
  Timings Load(coppice::Removal removal) {
    coppice::Component pines = MillionPines();
    Timings ticks;
    ticks.Time([&] {
      level_ = client_.Enter("Forest", *this);
      tracker_ = level_.Track(std::move(pines), *this, removal);
    });
    while (!level_.IsLoaded()) {
      Frame(&ticks);
    }
    return ticks;
  }

  /// Times each report and its Send, and the ticks that take the receipts and the echoes.
  void Fell(Timings& fellings, Timings& ticks) {
    std::mt19937 random(2);
    for (std::size_t felled = 1; felled <= kFellings; ++felled) {
      const std::size_t index = random() % size_;
      --size_;
      fellings.Time([&] {
        const coppice::Result<> sent = client_.Send(tracker_.Removed(index).By("p7"));
        if (!sent) {
          Quit(sent.error());
        }
      });
      if (felled % kFellingsPerFrame == 0) {
        Frame(&ticks);
      }
      while (client_.BufferedBytes() > kPauseAtBytes) {
        Frame(&ticks);
      }
    }
    Flush(&ticks);
  }

  std::size_t Size() const { return size_; }

 private:
  void Frame(Timings* ticks) {
    const auto tick = [this] { client_.Tick(kBudget); };
    ticks == nullptr ? tick() : ticks->Time(tick);
    std::this_thread::sleep_for(kRestOfFrame);
  }

  void Flush(Timings* ticks) {
    bool is_flushed = false;
    client_.Flush([&is_flushed](const coppice::Result<>& /*outcome*/) { is_flushed = true; });
    while (!is_flushed) {
      Frame(ticks);
    }
  }

  void OnLost(const coppice::Error& cause) override { Quit(cause); }
  void Add(const coppice::Instance& /*instance*/) override { ++size_; }
  void Set(std::size_t /*index*/, const coppice::Instance& /*instance*/) override {}
  void Remove(std::size_t /*index*/) override { --size_; }

  coppice::Client client_;
  coppice::Level level_;
  coppice::Tracker tracker_;
  std::size_t size_ = kInstances;
};

/// One server fells, and then another loads what it has done.
void Measure(const std::string& name, coppice::Options options, coppice::Removal removal) {
  options.shard = "feller";
  auto server = std::make_unique<Server>(options);
  server->PushDesign();
  server->Load(removal);
  Timings fellings;
  Timings ticks;
  server->Fell(fellings, ticks);
  fellings.Print(name + ": report a felling");
  ticks.Print(name + ": Tick while felling");

  options.shard = "loader";
  server.reset();
  server = std::make_unique<Server>(options);
  server->Load(removal).Print(name + ": Tick through a load");
  if (server->Size() != kInstances - kFellings) {
    Quit({"Mismatch", "the load has left " + std::to_string(server->Size()) + " instances"});
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: benchmark HTTP_ADDRESS OUTBOX_FOLDER\n";
    return 2;
  }
  coppice::Options options;
  options.servers = argv[1];
  options.on_error = [](const coppice::Error& error) {
    if (!error.retrying) {
      Quit(error);
    }
  };
  Timings::PrintHeading();
  options.world = "swaps";
  Measure("swaps", options, coppice::Removal::kSwaps);
  options.world = "shifts";
  Measure("shifts", options, coppice::Removal::kShifts);
  options.world = "outbox";
  options.outbox = argv[2];
  Measure("swaps, outbox", options, coppice::Removal::kSwaps);
}
