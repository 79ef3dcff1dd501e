#include "coppice/space.h"

#include <array>
#include <cstddef>

#include "convert.h"
#include "numbers.h"

// A key is a place, so every step here must round as internal/app/cli/importer/space does.
namespace coppice {
namespace {

/// A length is multiplied and then divided, since a tenth has no exact float.
struct Ratio {
  double times;
  double over;
};

constexpr std::array<Ratio, 6> kRatios{{{1, 1}, {100, 1}, {1, 10}, {100'000, 1}, {2.54, 1}, {30.48, 1}}};

/// Says which of the game's axes each of Coppice's is.
struct Mapping {
  std::array<std::size_t, 3> from;
  std::array<int, 3> sign;
  /// Is -1 where the mapping mirrors, which reverses every rotation.
  int turn;
};

constexpr std::array<Mapping, 4> kMappings{{
    {{0, 1, 2}, {1, 1, 1}, 1},
    {{0, 1, 2}, {1, -1, 1}, -1},
    {{2, 0, 1}, {1, 1, 1}, 1},
    {{0, 2, 1}, {1, 1, 1}, -1},
}};

const Mapping& MappingOf(Axes axes) { return kMappings.at(static_cast<std::size_t>(axes)); }

Mapping Reversed(const Mapping& mapping) {
  Mapping reversed = mapping;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    reversed.from[mapping.from[axis]] = axis;
    reversed.sign[mapping.from[axis]] = mapping.sign[axis];
  }
  return reversed;
}

template <class Float>
std::array<Float, 3> Reordered(const Mapping& mapping, const std::array<Float, 3>& xyz) {
  return {xyz[mapping.from[0]], xyz[mapping.from[1]], xyz[mapping.from[2]]};
}

/// Never gives -0, which would change a design's hash.
template <class Float>
std::array<Float, 3> Mapped(const Mapping& mapping, const std::array<Float, 3>& xyz, int turn = 1) {
  std::array<Float, 3> mapped = Reordered(mapping, xyz);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto sign = static_cast<Float>(mapping.sign[axis] * turn);
    mapped[axis] = detail::IsZero(mapped[axis]) ? 0 : sign * mapped[axis];
  }
  return mapped;
}

Quat Turned(const Mapping& mapping, const Quat& rotation) {
  const auto [x, y, z] = Mapped<float>(mapping, {rotation.x, rotation.y, rotation.z}, mapping.turn);
  return {x, y, z, rotation.w};
}

}  // namespace

double Space::ToCoppice(double length) const {
  const Ratio& ratio = kRatios.at(static_cast<std::size_t>(unit));
  return length * ratio.times / ratio.over;
}

double Space::FromCoppice(double length) const {
  const Ratio& ratio = kRatios.at(static_cast<std::size_t>(unit));
  return length * ratio.over / ratio.times;
}

Vec3 Space::ToCoppice(const Vec3& place) const {
  const auto [x, y, z] = Mapped<double>(MappingOf(axes), {ToCoppice(place.x), ToCoppice(place.y), ToCoppice(place.z)});
  return {x, y, z};
}

Vec3 Space::FromCoppice(const Vec3& place) const {
  const auto [x, y, z] = Mapped<double>(Reversed(MappingOf(axes)), {place.x, place.y, place.z});
  return {FromCoppice(x), FromCoppice(y), FromCoppice(z)};
}

Quat Space::ToCoppice(const Quat& rotation) const { return Turned(MappingOf(axes), rotation); }
Quat Space::FromCoppice(const Quat& rotation) const { return Turned(Reversed(MappingOf(axes)), rotation); }

Scale Space::ToCoppice(const Scale& scale) const {
  const auto [x, y, z] = Reordered<float>(MappingOf(axes), {scale.x, scale.y, scale.z});
  return {x, y, z};
}

Scale Space::FromCoppice(const Scale& scale) const {
  const auto [x, y, z] = Reordered<float>(Reversed(MappingOf(axes)), {scale.x, scale.y, scale.z});
  return {x, y, z};
}

std::array<double, 4> detail::RotationToCoppice(const Space& space, const std::array<double, 4>& rotation) {
  const Mapping& mapping = MappingOf(space.axes);
  const auto [x, y, z] = Mapped<double>(mapping, {rotation[0], rotation[1], rotation[2]}, mapping.turn);
  return {x, y, z, rotation[3]};
}

std::array<double, 3> detail::ExtentToCoppice(const Space& space, const std::array<double, 3>& extent) {
  const auto [x, y, z] = Reordered(MappingOf(space.axes), extent);
  return {space.ToCoppice(x), space.ToCoppice(y), space.ToCoppice(z)};
}

}  // namespace coppice
