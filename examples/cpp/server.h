#pragma once

#include <algorithm>
#include <cmath>
#include <map>

#include "cell.h"

namespace island {

/// A headless game server, whose players are bots. It runs the cells that they are in or near.
class Server {
 public:
  Server(coppice::Client& client, const std::string& shard) : client_(client) {
    std::seed_seq seed(shard.begin(), shard.end());
    random_.seed(seed);
    bots_ = {{shard + "-ann", {70, 50, 0}, 1}, {shard + "-bob", {190, 40, 0}, -1}, {shard + "-cy", {230, 70, 0}, -1}};
  }

  /// Plays one turn, and fails if the game can't go on.
  coppice::Result<> Play() {
    // Play stands still during a long outage, well before the client's buffer is full.
    if (client_.BufferedBytes() < kPauseAtBytes) {
      for (Bot& bot : bots_) {
        Walk(bot);
      }
      Stream();
      for (const Bot& bot : bots_) {
        Act(bot, cells_.at(CellAt(bot.at.x)));
      }
    }
    for (const auto& [number, cell] : cells_) {
      if (cell.loss) {
        return *cell.loss;
      }
    }
    return outcome_;
  }

  coppice::Result<> LeaveAll() {
    for (auto& [number, cell] : cells_) {
      Note(cell.level.Leave());
    }
    cells_.clear();
    return outcome_;
  }

 private:
  struct Bot {
    std::string name;
    coppice::Vec3 at;
    double heading;
  };

  static constexpr std::size_t kPauseAtBytes = std::size_t{1} << 20U;
  /// These are in metres.
  static constexpr double kStride = 2;
  static constexpr double kSight = 30;

  static bool IsAshore(double x) { return x >= 0 && x < kLength; }

  static void Walk(Bot& bot) {
    bot.heading = IsAshore(bot.at.x + bot.heading * kStride) ? bot.heading : -bot.heading;
    bot.at.x += bot.heading * kStride;
  }

  void Stream() {
    for (std::size_t number = 0; number < kCellNames.size(); ++number) {
      const double middle = (static_cast<double>(number) + 0.5) * kCellSize;
      const auto sees_it = [middle](const Bot& bot) { return std::abs(bot.at.x - middle) < kCellSize / 2 + kSight; };
      if (std::any_of(bots_.begin(), bots_.end(), sees_it)) {
        cells_.try_emplace(number, client_, number);
      } else if (cells_.count(number) > 0) {
        std::cout << kCellNames.at(number) << " streams out\n";
        Note(cells_.at(number).level.Leave());
        cells_.erase(number);
      }
    }
  }

  void Act(const Bot& bot, Cell& cell) {
    if (!cell.level.IsLoaded()) {
      return;
    }
    const auto whim = random_() % 10;
    if (cell.cart && std::abs(cell.cart->at.x - bot.at.x) < kSight) {
      Drive(bot, cell);
    } else if (whim < 2 && !cell.pines.List().empty()) {
      Fell(bot, cell);
    } else if (whim < 3) {
      Note(client_.Send(cell.pines.Plant({bot.at, {}, coppice::Scale{0.2F, 0.2F, 0.2F}}).By(bot.name)));
      std::cout << bot.name << " plants a pine\n";
    } else if (whim < 6 && cell.gold > 0) {
      Loot(bot, cell);
    }
  }

  /// The pine falls at once, but its wood waits for the receipt, since another server may have felled it first.
  void Fell(const Bot& bot, Cell& cell) {
    const auto is_nearer = [&bot](const coppice::Instance& a, const coppice::Instance& b) {
      return std::hypot(a.at.x - bot.at.x, a.at.y - bot.at.y) < std::hypot(b.at.x - bot.at.x, b.at.y - bot.at.y);
    };
    const std::vector<coppice::Instance>& pines = cell.pines.List();
    const auto nearest =
        static_cast<std::size_t>(std::min_element(pines.begin(), pines.end(), is_nearer) - pines.begin());
    Note(client_.Send(cell.pines.Fell(nearest).By(bot.name), [name = bot.name](const auto& receipt) {
      const bool gets_wood = receipt && receipt->issues.empty();
      std::cout << name << (gets_wood ? " fells a pine\n" : " gets no wood\n");
    }));
  }

  /// The coin leaves the chest and reaches the purse together, or not at all. OnActorChanged then tells what is left.
  void Loot(const Bot& bot, const Cell& cell) {
    coppice::events::Event take;
    take.level = cell.name;
    take.player = bot.name;
    take.mutable_actor_changed().actor = "Chest";
    take.mutable_actor_changed().add = {{"gold", -1}};
    coppice::events::Event keep;
    keep.player = bot.name;
    keep.mutable_player_changed().add = {{"gold", 1}};
    Note(client_.SendAtomic({take, keep}, [name = bot.name](const auto& receipt) {
      std::cout << name << (receipt ? " loots a coin\n" : " gets no coin: " + receipt.error().message + "\n");
    }));
  }

  void Drive(const Bot& bot, Cell& cell) {
    Cart& cart = *cell.cart;
    cart.heading = IsAshore(cart.at.x + cart.heading * kStride) ? cart.heading : -cart.heading;
    cart.at.x += cart.heading * kStride;
    const std::string destination = kCellNames.at(CellAt(cart.at.x));
    if (destination == cell.name) {
      Note(client_.Send(cell.level.Changed("Cart", {cart.at, {}, {}, {{"heading", cart.heading}}}).By(bot.name)));
      return;
    }
    // It arrives by OnActorSpawned, on every server that runs the other cell.
    Note(client_.Send(cell.level.Moved("Cart", destination, cart.at).By(bot.name)));
    cell.cart.reset();
    std::cout << bot.name << " drives the cart to " << destination << '\n';
  }

  /// Keeps the first failure.
  void Note(const coppice::Result<>& outcome) {
    if (outcome_) {
      outcome_ = outcome;
    }
  }

  coppice::Client& client_;
  std::mt19937 random_;
  std::vector<Bot> bots_;
  std::map<std::size_t, Cell> cells_;
  coppice::Result<> outcome_;
};

}  // namespace island
