// A small shard in C++ on nats.c: it designs a forest, loads it, fells a pine and hears it regrow.
//
//   c++ -std=c++17 shard.cpp -lnats -o shard && ./shard
//
// Every call here blocks. An engine makes them on a worker thread: see docs/unreal.md.

#include <nats/nats.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>

using nlohmann::json;
using namespace std::chrono;

// A ULID is 48 bits of Unix milliseconds and 80 random ones, in Crockford's base 32.
std::string NewUlid() {
  static constexpr char digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
  std::random_device random;
  auto now = duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
  std::string id(26, '0');
  for (int i = 9; i >= 0; i--, now /= 32) id[i] = digits[now % 32];
  for (int i = 10; i < 26; i++) id[i] = digits[random() % 32];
  return id;
}

class Shard {
 public:
  Shard(const char* url, std::string world, std::string name) : world_(std::move(world)), name_(std::move(name)) {
    natsOptions* options = nullptr;
    natsOptions_Create(&options);
    natsOptions_SetURL(options, url);
    natsOptions_SetMaxReconnect(options, -1);
    natsConnection* connection = nullptr;
    const natsStatus status = natsConnection_Connect(&connection, options);
    natsOptions_Destroy(options);
    if (status != NATS_OK) throw std::runtime_error(std::string("cannot reach NATS; start ingest: ") + natsStatus_GetText(status));
    connection_.reset(connection);
  }

  // Batch gives events their id. Keep the batch until it has a receipt or a final error.
  json Batch(json events) const { return {{"id", NewUlid()}, {"shard", name_}, {"events", std::move(events)}}; }

  // Call sends the same bytes until the answer is final. A batch is stored once however often it arrives.
  json Call(const std::string& verb, const json& request) const {
    const std::string subject = "coppice.v1." + world_ + "." + verb, body = request.dump();
    const int64_t timeout_ms = 1000 * (request.value("wait", 0) + 5);
    for (auto pause = milliseconds(20);; pause = std::min(2 * pause, milliseconds(1000))) {
      natsMsg* reply = nullptr;
      if (natsConnection_Request(&reply, connection_.get(), subject.c_str(), body.data(), static_cast<int>(body.size()), timeout_ms) == NATS_OK) {
        const std::string text(natsMsg_GetData(reply), natsMsg_GetDataLength(reply));
        natsMsg_Destroy(reply);
        json answer = json::parse(text);
        if (!answer.contains("error")) return answer;
        if (!answer["error"].value("retryable", false)) throw std::runtime_error(answer["error"].value("message", text));
      }
      std::this_thread::sleep_for(pause);
    }
  }

 private:
  std::string world_, name_;
  std::unique_ptr<natsConnection, decltype(&natsConnection_Destroy)> connection_{nullptr, natsConnection_Destroy};
};

void Play(const Shard& shard) {
  // This is usually a step of the game's build, and not of its servers.
  shard.Call("control", shard.Batch(R"([
    {"level": "Forest", "design_set": {"design": {"actors": [{"name": "Foliage", "components": [
      {"name": "Pines", "mesh": "SM_Pine", "instances": [{"at": [100, 200, 0]}, {"at": [300, 50, 0]}]}]}]}}},
    {"rules_set": {"instances": {"regrow_after": 60}}}])"_json));

  shard.Call("append", shard.Batch(R"([{"shard_started": {}}, {"level": "Forest", "level_entered": {}}])"_json));
  json state = shard.Call("state", {{"level", "Forest"}});
  size_t down = 0;
  for (json& component : state["levels"][0]["components"]) down += component["removed"].size();
  std::cout << "loaded Forest with " << down << " trees down\n";

  json felling = shard.Batch(R"([{"level": "Forest", "player": "p7",
    "instance_removed": {"actor": "Foliage", "component": "Pines", "at": [100, 200, 0]}}])"_json);
  felling["epoch"] = state["epoch"];
  if (!shard.Call("append", felling).contains("issues")) std::cout << "felled the pine\n";
  // As if that receipt had been lost.
  if (shard.Call("append", felling).value("duplicate", false)) std::cout << "sent it again: a duplicate\n";

  json tick;
  tick["clock_advanced"]["play_time"] = state.value("play_time", 0.0) + 60;
  shard.Call("append", shard.Batch(json::array({tick})));

  for (json after = state["seq"];;) {
    json news = shard.Call("read", {{"after", after}, {"levels", json::array({"Forest"})}, {"wait", 20}});
    if (news["epoch"] != state["epoch"] || news["design"] != state["design"]) throw std::runtime_error("the world was replaced; load it again");
    for (json& event : news["events"]) {
      for (json& pine : event["instances_regrown"]["instances"]) {
        std::cout << "the pine at " << pine["at"][0] << "," << pine["at"][1] << " has regrown\n";
        return;
      }
    }
    after = news["through"];
  }
}

int main() {
  const char* url = std::getenv("COPPICE_NATS");
  try {
    Play(Shard(url ? url : "nats://127.0.0.1:4222", "example-cpp", "cpp-1"));
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << "\n";
    return 1;
  }
}
