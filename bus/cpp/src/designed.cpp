#include "designed.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "numbers.h"

namespace coppice::detail {
namespace {

bool IsBefore(const Vec3& a, const Vec3& b) { return std::tie(a.x, a.y, a.z) < std::tie(b.x, b.y, b.z); }

double Squared(double number) { return number * number; }

}  // namespace

struct Designed::Search {
  Vec3 to;
  double distance_squared;
  const Node* nearest = nullptr;
};

Designed::Designed(std::vector<Instance> instances, double tolerance)
    : instances_(std::move(instances)), tolerance_(tolerance), nths_(instances_.size()), shares_(instances_.size()) {
  for (InstanceId id = 0; id < Size(); ++id) {
    if (instances_[id].id) {
      skinned_[*instances_[id].id] = id;
    }
  }
  GroupByPlace();
  BuildTree(0, nodes_.size());
}

void Designed::GroupByPlace() {
  // Each begins as the node of one instance, whose id is in `first`.
  nodes_.reserve(instances_.size());
  for (InstanceId id = 0; id < Size(); ++id) {
    if (IsFinite(instances_[id].at)) {
      nodes_.push_back({instances_[id].at, id});
    }
  }
  std::sort(nodes_.begin(), nodes_.end(),
            [](const Node& a, const Node& b) { return a.at == b.at ? a.first < b.first : IsBefore(a.at, b.at); });

  members_.reserve(nodes_.size());
  std::size_t places = 0;
  for (const Node single : nodes_) {
    if (places == 0 || nodes_[places - 1].at != single.at) {
      nodes_[places] = {single.at, static_cast<std::uint32_t>(members_.size())};
      ++places;
    } else {
      shares_[members_.back()] = true;
      shares_[single.first] = true;
    }
    Node& place = nodes_[places - 1];
    nths_[single.first] = place.size;
    ++place.size;
    members_.push_back(single.first);
  }
  nodes_.resize(places);
}

void Designed::BuildTree(std::size_t from, std::size_t to) {
  if (to - from < 2) {
    return;
  }
  Node* const first = nodes_.data() + from;
  Node* const last = nodes_.data() + to;
  Vec3 low = first->at;
  Vec3 high = first->at;
  for (const Node* node = first; node != last; ++node) {
    low = {std::min(low.x, node->at.x), std::min(low.y, node->at.y), std::min(low.z, node->at.z)};
    high = {std::max(high.x, node->at.x), std::max(high.y, node->at.y), std::max(high.z, node->at.z)};
  }
  double Vec3::*widest = &Vec3::x;
  for (double Vec3::*axis : {&Vec3::y, &Vec3::z}) {
    if (high.*axis - low.*axis > high.*widest - low.*widest) {
      widest = axis;
    }
  }
  const std::size_t middle = from + (to - from) / 2;
  std::nth_element(first, &nodes_[middle], last,
                   [widest](const Node& a, const Node& b) { return a.at.*widest < b.at.*widest; });
  nodes_[middle].axis = widest;
  BuildTree(from, middle);
  BuildTree(middle + 1, to);
}

// Among places that are equally near, the least wins, as it does in the service.
void Designed::SearchTree(std::size_t from, std::size_t to, Search& search) const {
  if (from == to || (search.nearest != nullptr && search.nearest->at == search.to)) {
    return;
  }
  const std::size_t middle = from + (to - from) / 2;
  const Node& node = nodes_[middle];
  const double distance_squared =
      Squared(node.at.x - search.to.x) + Squared(node.at.y - search.to.y) + Squared(node.at.z - search.to.z);
  const bool wins_a_tie = search.nearest == nullptr || IsBefore(node.at, search.nearest->at);
  if (distance_squared < search.distance_squared || (distance_squared == search.distance_squared && wins_a_tie)) {
    search.nearest = &node;
    search.distance_squared = distance_squared;
  }

  const double beyond = search.to.*node.axis - node.at.*node.axis;
  std::array<std::pair<std::size_t, std::size_t>, 2> sides{{{from, middle}, {middle + 1, to}}};
  if (beyond > 0) {
    std::swap(sides[0], sides[1]);
  }
  SearchTree(sides[0].first, sides[0].second, search);
  if (Squared(beyond) <= search.distance_squared) {
    SearchTree(sides[1].first, sides[1].second, search);
  }
}

Designed::Stack Designed::StackAt(const Vec3& place) const {
  Search search{place, Squared(tolerance_)};
  if (IsFinite(place)) {
    SearchTree(0, nodes_.size(), search);
  }
  return search.nearest == nullptr ? Stack{} : Stack{&members_[search.nearest->first], search.nearest->size};
}

std::optional<InstanceId> Designed::WithSkinnedId(std::int32_t skinned) const {
  const auto found = skinned_.find(skinned);
  return found == skinned_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace coppice::detail
