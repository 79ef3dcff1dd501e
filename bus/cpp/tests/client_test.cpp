#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "coppice/coppice.h"
#include "harness.h"
#include "plain_list.h"

// These hold the client to what a real service can't be made to do. The conformance scenarios cover the rest.
namespace coppice::testing {
namespace {

/// Is answered on the game's thread and in its own time, as an engine's HTTP module is.
class EngineTransport final : public Transport {
 public:
  struct Exchange {
    Request request;
    Done done;

    template <class Message>
    void Answer(const Message& message) const {
      done(Response{200, events::Encode(message)});
    }
  };

  void Send(Request request, Done done) override {
    const std::lock_guard lock(mutex_);
    // A slow machine may make the client send copies.
    const bool is_copy = request.body == last_bodies_[request.verb] && !takes_copies;
    last_bodies_[request.verb] = request.body;
    if (!is_copy) {
      std::deque<Exchange>& queue = waiting_[request.verb];
      queue.push_back({std::move(request), std::move(done)});
    }
  }

  std::optional<Exchange> Take(const std::string& verb) {
    const std::lock_guard lock(mutex_);
    std::deque<Exchange>& queue = waiting_[verb];
    if (queue.empty()) {
      return std::nullopt;
    }
    Exchange exchange = std::move(queue.front());
    queue.pop_front();
    return exchange;
  }

  std::atomic<bool> takes_copies = false;

 private:
  std::mutex mutex_;
  std::map<std::string, std::deque<Exchange>> waiting_;
  std::map<std::string, std::string> last_bodies_;
};

events::Receipt ReceiptAt(std::uint64_t seq) {
  events::Receipt receipt;
  receipt.seq = seq;
  receipt.epoch = 1;
  return receipt;
}

detail::History HistoryThrough(std::uint64_t seq, std::vector<events::Event> events = {}) {
  return {std::move(events), seq, 1, "", seq};
}

events::Event ClockEvent() {
  events::Event event;
  event.mutable_clock_advanced().play_time = 1;
  return event;
}

/// A game with one level, whose service is the test.
struct ScriptedGame final : LevelListener {
  explicit ScriptedGame(const std::function<void(Options&)>& adjust = {}) {
    Options options;
    options.servers = "http://first, http://second/";
    options.world = "realm";
    options.shard = "eu-1";
    options.on_error = [this](const Error& error) { errors.push_back(error); };
    if (adjust) {
      adjust(options);
    }
    client.emplace(options, transport);
  }

  /// Without a budget, each tick takes one step.
  void TickUntil(const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!holds()) {
      EXPECT(std::chrono::steady_clock::now() < deadline);
      client->Tick({});
      std::this_thread::yield();
    }
  }

  EngineTransport::Exchange Await(const std::string& verb) {
    std::optional<EngineTransport::Exchange> exchange;
    TickUntil([&] {
      exchange = transport->Take(verb);
      return exchange.has_value();
    });
    return *exchange;
  }

  void Open() { Await("read").Answer(HistoryThrough(1)); }

  /// Enters Forest, which has so many pines, and answers that all but the last are felled.
  void BeginLoad(std::size_t pines) {
    Open();
    events::State state;
    state.seq = 2;
    state.epoch = 1;
    state.levels.push_back({"Forest", {{"Foliage", "Pines"}}});
    for (std::size_t i = 0; i < pines; ++i) {
      list.instances.push_back({{100.0 * static_cast<double>(i), 0, 0}});
      state.levels[0].components[0].removed.push_back({{list.instances[i].at.x, 0, 0}});
    }
    state.levels[0].components[0].removed.pop_back();
    level = client->Enter("Forest", *this);
    tracker = level.Track({"Foliage", "Pines", "", list.instances}, list, Removal::kSwaps);
    Await("append").Answer(ReceiptAt(2));
    Await("shards").Answer(detail::ShardList{{{"eu-1", {"Forest"}}}, "", 2});
    Await("state").Answer(state);
  }

  void Load(std::size_t pines) {
    BeginLoad(pines);
    TickUntil([this] { return level.IsLoaded(); });
  }

  void OnLost(const Error& cause) override { errors.push_back(cause); }
  void OnActorChanged(const Actor& actor) override { on_actor_changed(actor); }

  std::shared_ptr<EngineTransport> transport = std::make_shared<EngineTransport>();
  std::vector<Error> errors;
  std::function<void(const Actor&)> on_actor_changed;
  PlainList list;
  Level level;
  Tracker tracker;
  std::optional<Client> client;
};

TEST(BadOptionsAreNamed) {
  const std::vector<std::pair<std::function<void(Options&)>, const char*>> cases{
      {[](Options& options) { options.world = "My World"; }, "not a world's name"},
      {[](Options& options) { options.shard = ""; }, "shard: is missing"},
      {[](Options& options) { options.servers = " "; }, "servers: is missing"},
      {[](Options& options) { options.servers = "nats://eu-1:hunter2@host"; }, "user and secret"},
      {[](Options& options) { options.secret = "hunter2\n"; }, "control character"},
  };
  for (const auto& [adjust, words] : cases) {
    ScriptedGame game(adjust);
    game.TickUntil([&game] { return !game.errors.empty(); });
    EXPECT(Mentions(game.errors[0].message, words) && !Mentions(game.errors[0].message, "hunter2"));
    EXPECT(game.client->Send(ClockEvent()).error().code == codes::kInvalid);
  }
}

TEST(AnotherProgramAtTheAddressIsNamed) {
  ScriptedGame game([](Options& options) { options.servers = "http://shop"; });
  game.Await("read").done(Response{200, "<html>Welcome</html>"});
  game.TickUntil([&game] { return !game.errors.empty(); });
  EXPECT(Mentions(game.errors[0].message, "http://shop") && Mentions(game.errors[0].message, "<html>Welcome"));
}

TEST(ABatchGoesUnchangedToTheNextServerAfterAProxysErrorOrANewSecret) {
  ScriptedGame game;
  game.Open();
  game.transport->takes_copies = true;
  std::optional<Result<events::Receipt>> outcome;
  EXPECT(game.client->Send(ClockEvent(), [&outcome](const auto& receipt) { outcome = receipt; }));
  const EngineTransport::Exchange first = game.Await("append");
  first.done(Response{502, "Bad Gateway"});
  const EngineTransport::Exchange second = game.Await("append");
  second.done(Response{401, ""});
  const EngineTransport::Exchange third = game.Await("append");
  third.Answer(ReceiptAt(2));
  game.TickUntil([&outcome] { return outcome.has_value(); });
  EXPECT(*outcome && first.request.body == third.request.body);
  EXPECT(first.request.server != second.request.server && Mentions(second.request.Url(), "/v1/worlds/realm/append"));
}

TEST(AnAnswerMayComeAfterItsClientIsGone) {
  ScriptedGame game;
  const EngineTransport::Exchange exchange = game.Await("read");
  game.client.reset();
  exchange.Answer(HistoryThrough(1));
  EXPECT(game.errors.empty());
}

TEST(ClosingCountsTheEventsWithoutAReceiptAndEndsTheirCalls) {
  ScriptedGame game;
  game.Open();
  std::string code;
  EXPECT(
      game.client->Send({ClockEvent(), ClockEvent()}, [&code](const auto& receipt) { code = receipt.error().code; }));
  game.Await("append");
  const Result<> closed = game.client->Close({});
  EXPECT(!closed && Mentions(closed.error().message, "2 events have no receipt") && code == codes::kClosed);
}

TEST(ATickWithoutABudgetCallsAListAtMostOnce) {
  ScriptedGame game;
  game.BeginLoad(300);
  int calls = 0;
  game.TickUntil([&] {
    EXPECT(game.list.calls - calls <= 1);
    calls = game.list.calls;
    return game.level.IsLoaded();
  });
  EXPECT(calls == 299 && game.list.instances.size() == 1);
}

TEST(ALevelThatEndsInTheMiddleOfALoadIsNeverCalledAgain) {
  ScriptedGame game;
  game.BeginLoad(300);
  game.TickUntil([&game] { return game.list.calls == 10; });
  EXPECT(game.level.Leave());
  game.TickUntil([&game] { return !game.client->Tick({}); });
  EXPECT(game.list.calls == 10 && !game.tracker.IsActive());
  EXPECT(game.client->Send(game.tracker.Removed(0)).error().code == codes::kClosed);
}

TEST(AnIndexThatTheTrackerLacksIsAnError) {
  ScriptedGame game;
  game.Load(2);
  EXPECT(Mentions(game.client->Send(game.tracker.Removed(1)).error().message, "Foliage/Pines: index 1 is beyond"));
  EXPECT(!game.tracker.Key(1) && game.tracker.Key(0)->at == std::vector<double>{100, 0, 0});
}

TEST(TheGamesOwnChangesToAnActorDoNotComeBackButOthersDo) {
  ScriptedGame game;
  game.Load(1);
  std::vector<Actor> told;
  game.on_actor_changed = [&told](const Actor& actor) { told.push_back(actor); };
  std::vector<events::Event> facts;
  const auto log = [&facts](events::Event event, const char* shard) {
    event.seq = 3 + facts.size();
    event.shard = shard;
    facts.push_back(std::move(event));
  };
  const Report near_by = game.level.Changed("Cart", {Vec3{1, 0, 0}});
  const Report further = game.level.Changed("Cart", {Vec3{2, 0, 0}});
  EXPECT(game.client->Send({near_by, further}));
  // Another shard has moved and painted it just before.
  log(near_by.event(), "eu-2");
  facts[0].mutable_actor_changed().to = {9, 0, 0};
  facts[0].mutable_actor_changed().values = {{"paint", "red"}};
  log(near_by.event(), "eu-1");
  log(further.event(), "eu-1");
  game.Await("append").Answer(ReceiptAt(5));
  game.Await("read").Answer(HistoryThrough(5, facts));
  game.Await("read");
  game.TickUntil([&game] { return !game.client->Tick({}); });
  EXPECT(told.size() == 1 && told[0].at == Vec3{2, 0, 0} && told[0].values == Values{{"paint", "red"}});
}

}  // namespace
}  // namespace coppice::testing
