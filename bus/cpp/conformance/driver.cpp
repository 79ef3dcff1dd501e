// The C++ client's driver for bus/conformance. It plays a game that the runner steers, a line at a time.

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "coppice/curl_transport.h"
#include "coppice/nats_transport.h"
#include "game_level.h"

namespace driver {
namespace {

class Game {
 public:
  explicit Game(Notes& notes) : notes_(notes) {}

  void Follow(const std::string& verb, Command& command) {
    static const std::map<std::string, void (Game::*)(Command&)> kCommands{
        {"open", &Game::Open},     {"tick", &Game::Tick},     {"send", &Game::Send},   {"flush", &Game::Flush},
        {"state", &Game::State},   {"push", &Game::Push},     {"bind", &Game::Bind},   {"close", &Game::Close},
        {"prefab", &Game::Prefab}, {"enter", &Game::Enter},   {"leave", &Game::Leave}, {"remove", &Game::Remove},
        {"change", &Game::Change}, {"add", &Game::Add},       {"clear", &Game::Clear}, {"sync", &Game::Sync},
        {"act", &Game::Act},       {"actors", &Game::Actors}, {"list", &Game::List},   {"key", &Game::Key},
    };
    const auto found = kCommands.find(verb);
    if (found == kCommands.end()) {
      Fault("no such command: " + verb);
    }
    (this->*found->second)(command);
  }

 private:
  void Open(Command& command) {
    const std::string call = command.Word();
    std::map<std::string, std::string> settings;
    for (std::string word = command.Word(); !word.empty(); word = command.Word()) {
      settings[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    }
    const bool is_http = settings["url"].rfind("http", 0) == 0;
    auto transport = is_http ? coppice::MakeCurlTransport(settings["ca"]) : coppice::MakeNatsTransport(settings["ca"]);
    // If the opening fails, so does the start, which ends the call.
    client_ = std::make_unique<coppice::Client>(OptionsIn(settings), transport, [](const auto& /*opened*/) {});
    client_->Start({true, std::strtod(settings["lease"].c_str(), nullptr)},
                   [end = notes_.Ending<std::monostate>(call)](const coppice::Result<events::Receipt>& started) {
                     end(started ? coppice::Result<>() : started.error());
                   });
  }

  coppice::Options OptionsIn(std::map<std::string, std::string>& settings) {
    const std::map<std::string, coppice::Space> spaces{
        {"", coppice::Space::Unreal()}, {"unity", coppice::Space::Unity()}, {"godot", coppice::Space::Godot()}};
    space_ = spaces.at(settings["space"]);
    coppice::Options options;
    options.servers = settings["url"];
    options.world = settings["world"];
    options.shard = settings["shard"];
    options.user = settings["user"];
    options.secret = settings["secret"];
    options.space = space_;
    options.design = settings["design"];
    options.settle = settings["settle"] == "1";
    options.outbox = settings["outbox"];
    if (!settings["buffer"].empty()) {
      options.buffer_bytes = Command(settings["buffer"]).Number();
    }
    options.on_error = [this](const coppice::Error& error) {
      notes_.ExpectCallback();
      if (error.retrying) {
        Notes::Write("trouble " + error.message);
      } else {
        Notes::Failed("-", error);
      }
    };
    options.on_event = [this](const events::Event& event) {
      notes_.ExpectCallback();
      Notes::Write("event " + Hex(event));
    };
    return options;
  }

  void Tick(Command& command) {
    SendBacklog();
    const std::chrono::microseconds budget(command.Number());
    notes_.AllowCallbacks([&] { Client().Tick(budget); });
  }

  void Send(Command& command) {
    const std::string call = command.Word();
    const auto batch = command.Take<events::Batch>();
    const std::vector<coppice::Report> reports(batch.events.begin(), batch.events.end());
    const coppice::Callback<events::Receipt> done = notes_.Ending<events::Receipt>(call);
    const coppice::Result<> sent = batch.atomic ? Client().SendAtomic(reports, done) : Client().Send(reports, done);
    if (!sent) {
      Notes::Failed(call, sent.error());
    }
  }

  /// Sends a report of play after all earlier ones, keeping it for as long as the buffer is full.
  void SendInTurn(const std::string& call, const coppice::Report& report) {
    DoInTurn([this, call, report] {
      const coppice::Result<> sent = Client().Send(report, notes_.Ending<events::Receipt>(call));
      const bool is_full = !sent && sent.error().code == coppice::codes::kBufferFull;
      if (!sent && !is_full) {
        Notes::Failed(call, sent.error());
      }
      return !is_full;
    });
  }

  void DoInTurn(std::function<bool()> attempt) {
    backlog_.push_back(std::move(attempt));
    SendBacklog();
  }

  void SendBacklog() {
    for (bool has_room = true; has_room && !backlog_.empty();) {
      has_room = backlog_.front()();
      if (has_room) {
        backlog_.pop_front();
      }
    }
  }

  void Flush(Command& command) {
    DoInTurn([this, call = command.Word()] {
      Client().Flush(notes_.Ending<std::monostate>(call));
      return true;
    });
  }

  void State(Command& command) {
    const std::string call = command.Word();
    Client().State(command.Take<events::StateRequest>(), notes_.Ending<events::State>(call));
  }

  void Push(Command& command) {
    const std::string call = command.Word();
    const std::string level = command.Word();
    const auto design = command.Take<events::Design>();
    coppice::DesignBuilder builder(space_);
    for (const events::Actor& actor : design.actors) {
      builder.AddActor(ActorIn(actor.name, actor));
      for (const events::Component& component : actor.components) {
        builder.AddComponent(ComponentIn(actor.name, component));
      }
    }
    Client().PushDesign(level, builder.Build(), notes_.Ending<events::Receipt>(call));
  }

  void Bind(Command& command) {
    const std::string call = command.Word();
    Client().Bind(command.Word(), notes_.Ending<events::Receipt>(call));
  }

  // The driver may not wait, so it flushes first.
  void Close(Command& command) {
    DoInTurn([this, end = notes_.Ending<std::monostate>(command.Word())] {
      Client().Flush([this, end](const coppice::Result<>& /*flushed*/) { end(Client().Close({})); });
      return true;
    });
  }

  void Prefab(Command& command) {
    const auto actor = command.Take<events::Actor>();
    prefabs_[actor.class_] = actor.components;
  }

  void Enter(Command& command) {
    const std::string name = command.Word();
    const coppice::Removal removal = command.Word() == "shift" ? coppice::Removal::kShifts : coppice::Removal::kSwaps;
    auto design = command.Take<events::Design>();
    levels_.erase(name);
    GameLevel& level = levels_.try_emplace(name, name, std::move(design), removal, prefabs_, notes_).first->second;
    level.Enter(Client(), command.Take<events::LevelEntered>());
  }

  void Leave(Command& command) {
    const std::string name = command.Word();
    const coppice::Result<> left = NeededLevel(name).Leave();
    if (!left) {
      Notes::Failed("-", left.error());
    }
    levels_.erase(name);
  }

  void Remove(Command& command) {
    const std::string call = command.Word();
    GameList& list = NeededList(command);
    const std::size_t index = command.Number();
    list.Erase(index);
    SendInTurn(call, list.tracker.Removed(index));
  }

  void Change(Command& command) {
    const std::string call = command.Word();
    GameList& list = NeededList(command);
    const std::size_t index = command.Number();
    const auto parts = command.Take<events::InstanceState>();
    const coppice::InstanceChange change{PlaceIn(parts.at),    RotationIn(parts.rotation),
                                         ScaleIn(parts.scale), parts.custom,
                                         parts.animation,      parts.values};
    coppice::Instance& instance = list.instances.at(index);
    ApplyChange(instance, change);
    instance.custom = change.custom.empty() ? instance.custom : change.custom;
    instance.animation = change.animation ? change.animation : instance.animation;
    SendInTurn(call, list.tracker.Changed(index, change));
  }

  void Add(Command& command) {
    const std::string call = command.Word();
    GameList& list = NeededList(command);
    const auto parts = command.Take<events::InstanceState>();
    coppice::Instance instance = InstanceIn(parts);
    Merge(instance.values, parts.values);
    list.instances.push_back(instance);
    notes_.AllowCallbacks([&] { SendInTurn(call, list.tracker.Added(instance, parts.uid)); });
  }

  void Clear(Command& command) {
    const std::string call = command.Word();
    GameList& list = NeededList(command);
    list.instances.clear();
    SendInTurn(call, list.tracker.Cleared());
  }

  void Sync(Command& command) {
    const std::string call = command.Word();
    GameList& list = NeededList(command);
    list.instances = ComponentIn({}, command.Take<events::Component>()).instances;
    list.tracker.Sync(list.instances, notes_.Ending<events::Receipt>(call));
  }

  void Act(Command& command) {
    const std::string call = command.Word();
    const auto event = command.Take<events::Event>();
    SendInTurn(call, NeededLevel(event.level).Act(event));
  }

  void Actors(Command& command) {
    const GameLevel* level = LevelNamed(command.Word());
    Notes::Write(level == nullptr ? "none" : "actors " + Hex(level->Actors()));
  }

  void List(Command& command) {
    const GameList* list = ListNamed(command);
    if (list == nullptr) {
      Notes::Write("none");
      return;
    }
    events::ComponentState state;
    for (const coppice::Instance& instance : list->instances) {
      state.instances.push_back(StateOf(instance));
    }
    Notes::Write("list " + Hex(state));
  }

  void Key(Command& command) {
    const coppice::Tracker& tracker = NeededList(command).tracker;
    const std::optional<events::InstanceKey> key = tracker.Key(command.Number());
    const std::optional<std::size_t> index = key ? tracker.Index(*key) : std::nullopt;
    if (!index) {
      Fault("the tracker has no key for an index, or no index for that key");
    }
    Notes::Write("key " + Hex(*key) + " " + std::to_string(*index));
  }

  coppice::Client& Client() {
    if (!client_) {
      Fault("no client is open");
    }
    return *client_;
  }

  GameLevel* LevelNamed(const std::string& name) {
    const auto found = levels_.find(name);
    return found == levels_.end() || found->second.IsLost() ? nullptr : &found->second;
  }

  GameLevel& NeededLevel(const std::string& name) {
    GameLevel* level = LevelNamed(name);
    if (level == nullptr) {
      Fault("the game is not in " + name);
    }
    return *level;
  }

  GameList* ListNamed(Command& command) {
    GameLevel* level = LevelNamed(command.Word());
    const std::string actor = command.Word();
    const std::string component = command.Word();
    return level == nullptr ? nullptr : level->ListNamed(actor, component);
  }

  GameList& NeededList(Command& command) {
    GameList* list = ListNamed(command);
    if (list == nullptr) {
      Fault("the game has no such list");
    }
    return *list;
  }

  Notes& notes_;
  coppice::Space space_;
  Prefabs prefabs_;
  std::map<std::string, GameLevel> levels_;
  /// Each returns false if it must be tried again.
  std::deque<std::function<bool()>> backlog_;
  std::unique_ptr<coppice::Client> client_;
};

}  // namespace
}  // namespace driver

int main() {
  driver::Notes notes;
  auto game = std::make_unique<driver::Game>(notes);
  for (std::string line; std::getline(std::cin, line);) {
    driver::Command command(line);
    const std::string verb = command.Word();
    if (verb == "hello") {
      driver::Notes::Write("speaks nats http");
    } else if (verb == "drop") {
      game = std::make_unique<driver::Game>(notes);
    } else {
      game->Follow(verb, command);
    }
    notes.EndAnswer();
  }
}
