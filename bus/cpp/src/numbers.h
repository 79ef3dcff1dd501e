#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <vector>

#include "coppice/space.h"

// Places, rotations and scales as messages hold them, and tests on them that survive an engine's fast-math flags.
namespace coppice::detail {

inline std::uint64_t BitsOf(double number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  return bits;
}

inline bool IsZero(double number) { return BitsOf(number) << 1U == 0; }

inline bool IsFinite(double number) {
  constexpr std::uint64_t kExponent = std::uint64_t{0x7FF} << 52U;
  return (BitsOf(number) & kExponent) != kExponent;
}

inline bool IsFinite(const Vec3& v) { return IsFinite(v.x) && IsFinite(v.y) && IsFinite(v.z); }
inline bool IsFinite(const Scale& v) { return IsFinite(v.x) && IsFinite(v.y) && IsFinite(v.z); }
inline bool IsFinite(const Quat& q) { return IsFinite(q.x) && IsFinite(q.y) && IsFinite(q.z) && IsFinite(q.w); }

/// Orders places by their bits, so that NaN has its turn too. The two zeros are one.
struct PlaceOrder {
  static std::uint64_t Rank(double number) { return IsZero(number) ? 0 : BitsOf(number); }

  bool operator()(const Vec3& a, const Vec3& b) const {
    if (Rank(a.x) != Rank(b.x)) {
      return Rank(a.x) < Rank(b.x);
    }
    return Rank(a.y) != Rank(b.y) ? Rank(a.y) < Rank(b.y) : Rank(a.z) < Rank(b.z);
  }
};

inline std::vector<double> ListOf(const Vec3& v) { return {v.x, v.y, v.z}; }
inline std::vector<float> ListOf(const Quat& q) { return {q.x, q.y, q.z, q.w}; }
inline std::vector<float> ListOf(const Scale& v) { return {v.x, v.y, v.z}; }

template <class T>
auto ListOf(const std::optional<T>& part) -> decltype(ListOf(*part)) {
  return part ? ListOf(*part) : decltype(ListOf(*part)){};
}

inline std::optional<Vec3> PlaceIn(const std::vector<double>& list) {
  return list.size() == 3 ? std::optional(Vec3{list[0], list[1], list[2]}) : std::nullopt;
}

inline std::optional<Quat> RotationIn(const std::vector<float>& list) {
  return list.size() == 4 ? std::optional(Quat{list[0], list[1], list[2], list[3]}) : std::nullopt;
}

inline std::optional<Scale> ScaleIn(const std::vector<float>& list) {
  return list.size() == 3 ? std::optional(Scale{list[0], list[1], list[2]}) : std::nullopt;
}

/// Turns a malformed place into one that matches nothing.
inline Vec3 PlaceOrNowhere(const std::vector<double>& list) {
  return PlaceIn(list).value_or(Vec3{std::numeric_limits<double>::infinity(), 0, 0});
}

}  // namespace coppice::detail
