#pragma once

#include <cstdint>

namespace coppice {

/// A place.
struct Vec3 {
  double x = 0;
  double y = 0;
  double z = 0;

  friend bool operator==(const Vec3& a, const Vec3& b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
  friend bool operator!=(const Vec3& a, const Vec3& b) { return !(a == b); }
};

/// A rotation. The default is none.
struct Quat {
  float x = 0;
  float y = 0;
  float z = 0;
  float w = 1;

  friend bool operator==(const Quat& a, const Quat& b) { return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w; }
  friend bool operator!=(const Quat& a, const Quat& b) { return !(a == b); }
};

/// A factor for each axis. The default changes nothing.
struct Scale {
  float x = 1;
  float y = 1;
  float z = 1;

  friend bool operator==(const Scale& a, const Scale& b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
  friend bool operator!=(const Scale& a, const Scale& b) { return !(a == b); }
};

/// Which axis points up, and the handedness.
enum class Axes : std::uint8_t {
  kZUpLeft,   ///< Unreal Engine, and Coppice itself
  kZUpRight,  ///< Blender, 3ds Max
  kYUpLeft,   ///< Unity
  kYUpRight,  ///< Godot, glTF, Maya
};

enum class Unit : std::uint8_t { kCentimetre, kMetre, kMillimetre, kKilometre, kInch, kFoot };

/// A game's axes and unit of length. It converts to the very numbers that `coppice design push` gives.
struct Space {
  Axes axes = Axes::kZUpLeft;
  Unit unit = Unit::kCentimetre;

  static constexpr Space Unreal() { return {}; }
  static constexpr Space Unity() { return {Axes::kYUpLeft, Unit::kMetre}; }
  static constexpr Space Godot() { return {Axes::kYUpRight, Unit::kMetre}; }

  double ToCoppice(double length) const;
  Vec3 ToCoppice(const Vec3& place) const;
  Quat ToCoppice(const Quat& rotation) const;
  Scale ToCoppice(const Scale& scale) const;

  double FromCoppice(double length) const;
  Vec3 FromCoppice(const Vec3& place) const;
  Quat FromCoppice(const Quat& rotation) const;
  Scale FromCoppice(const Scale& scale) const;
};

}  // namespace coppice
