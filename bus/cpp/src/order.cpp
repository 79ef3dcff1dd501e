#include "order.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "paged_array.h"

namespace coppice::detail {
namespace {

class SwappingOrder final : public Order {
 public:
  std::size_t Size() const override { return size_; }
  InstanceId At(std::size_t index) const override { return ids_[index]; }

  std::optional<std::size_t> IndexOf(InstanceId id) const override {
    const bool is_listed = id < indexes_.Size() && indexes_[id] < size_ && ids_[indexes_[id]] == id;
    return is_listed ? std::optional<std::size_t>(indexes_[id]) : std::nullopt;
  }

  void Append(InstanceId id) override {
    ids_.GrowTo(size_ + 1);
    indexes_.GrowTo(std::size_t{id} + 1);
    Put(size_, id);
    ++size_;
  }

  void Remove(std::size_t index) override {
    --size_;
    Put(index, ids_[size_]);
  }

 private:
  void Put(std::size_t index, InstanceId id) {
    ids_[index] = id;
    indexes_[id] = static_cast<std::uint32_t>(index);
  }

  PagedArray<InstanceId> ids_;
  /// By id. An entry counts only if ids_ agrees with it.
  PagedArray<std::uint32_t> indexes_;
  std::size_t size_ = 0;
};

/// Keeps the list in short blocks, so a removal shifts only its own. An id's index is the size of all earlier blocks,
/// which a Fenwick tree sums, and its position in its own.
class ShiftingOrder final : public Order {
 public:
  std::size_t Size() const override { return size_; }

  InstanceId At(std::size_t index) const override {
    const auto [block, offset] = Locate(index);
    return block->ids[offset];
  }

  std::optional<std::size_t> IndexOf(InstanceId id) const override {
    const Block* block = id < block_of_.Size() ? block_of_[id] : nullptr;
    if (block == nullptr) {
      return std::nullopt;
    }
    auto index = static_cast<std::size_t>(std::find(block->ids.begin(), block->ids.end(), id) - block->ids.begin());
    for (std::size_t n = block->position; n > 0; n -= LowBit(n)) {
      index += sums_[n - 1];
    }
    return index;
  }

  void Append(InstanceId id) override {
    if (blocks_.empty() || blocks_.back()->ids.size() == kBlockSize) {
      AppendBlock(std::make_unique<Block>());
    }
    blocks_.back()->ids.push_back(id);
    ++sums_.back();
    ++size_;
    block_of_.GrowTo(std::size_t{id} + 1);
    block_of_[id] = blocks_.back().get();
  }

  void Remove(std::size_t index) override {
    const auto [block, offset] = Locate(index);
    block_of_[block->ids[offset]] = nullptr;
    block->ids.erase(block->ids.begin() + static_cast<std::ptrdiff_t>(offset));
    for (std::size_t n = block->position + 1; n <= sums_.size(); n += LowBit(n)) {
      --sums_[n - 1];
    }
    --size_;
    if (block->ids.empty()) {
      block->ids.shrink_to_fit();
      ++emptied_;
    }
    if (emptied_ > blocks_.size() / 2) {
      DropEmptyBlocks();
    }
  }

 private:
  static constexpr std::size_t kBlockSize = 256;

  struct Block {
    std::size_t position = 0;
    std::vector<InstanceId> ids;
  };

  static std::size_t LowBit(std::size_t n) { return n & (~n + 1); }

  /// Returns the block that has an index, and where in it that is.
  std::pair<Block*, std::size_t> Locate(std::size_t index) const {
    std::size_t step = 1;
    while (2 * step <= sums_.size()) {
      step *= 2;
    }
    std::size_t position = 0;
    for (; step > 0; step /= 2) {
      const std::size_t n = position + step;
      if (n <= sums_.size() && sums_[n - 1] <= index) {
        index -= sums_[n - 1];
        position = n;
      }
    }
    return {blocks_[position].get(), index};
  }

  void AppendBlock(std::unique_ptr<Block> block) {
    const std::size_t n = blocks_.size() + 1;
    std::size_t sum = block->ids.size();
    for (std::size_t child = 1; child < LowBit(n); child *= 2) {
      sum += sums_[n - child - 1];
    }
    block->position = n - 1;
    sums_.push_back(sum);
    blocks_.push_back(std::move(block));
  }

  void DropEmptyBlocks() {
    sums_.clear();
    emptied_ = 0;
    for (std::unique_ptr<Block>& block : std::exchange(blocks_, {})) {
      if (!block->ids.empty()) {
        AppendBlock(std::move(block));
      }
    }
  }

  std::vector<std::unique_ptr<Block>> blocks_;
  /// sums_[n - 1] is the size of the LowBit(n) blocks that end with the nth.
  std::vector<std::size_t> sums_;
  PagedArray<Block*> block_of_;
  std::size_t size_ = 0;
  std::size_t emptied_ = 0;
};

}  // namespace

std::unique_ptr<Order> Order::For(Removal removal) {
  if (removal == Removal::kShifts) {
    return std::make_unique<ShiftingOrder>();
  }
  return std::make_unique<SwappingOrder>();
}

}  // namespace coppice::detail
