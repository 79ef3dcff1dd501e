#include <cmath>
#include <random>

#include "coppice/design.h"
#include "harness.h"

// The conformance scenarios hold whole designs to the hashes of `coppice design push`.
namespace coppice::testing {
namespace {

Vec3 Cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// Returns where an instance puts a point of its mesh.
Vec3 Vertex(const Vec3& at, const Quat& q, const Scale& scale, const Vec3& local) {
  const Vec3 v{local.x * scale.x, local.y * scale.y, local.z * scale.z};
  const Vec3 once = Cross({q.x, q.y, q.z}, v);
  const Vec3 twice = Cross({q.x, q.y, q.z}, once);
  return {at.x + v.x + 2 * (q.w * once.x + twice.x), at.y + v.y + 2 * (q.w * once.y + twice.y),
          at.z + v.z + 2 * (q.w * once.z + twice.z)};
}

bool IsNear(const Vec3& a, const Vec3& b) { return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z) < 1e-6; }

TEST(PlacesConvertAsTheManualOfDesignsSays) {
  EXPECT(Space::Unreal().ToCoppice(Vec3{1, 2, 3}) == Vec3{1, 2, 3});
  EXPECT(Space::Unity().ToCoppice(Vec3{1, 2, 3}) == Vec3{300, 100, 200});
  EXPECT(Space::Godot().ToCoppice(Vec3{1, 2, 3}) == Vec3{100, 300, 200});
  const Space blender{Axes::kZUpRight, Unit::kMillimetre};
  EXPECT(blender.ToCoppice(Vec3{1, 2, 3}) == Vec3{0.1, -0.2, 0.3});
  EXPECT(!std::signbit(blender.ToCoppice(Vec3{}).y));
}

TEST(AConvertedInstancePutsItsMeshInTheSamePlaceAndConvertsBack) {
  std::mt19937 random(2);
  std::uniform_real_distribution<float> any(-1, 1);
  for (const Axes axes : {Axes::kZUpLeft, Axes::kZUpRight, Axes::kYUpLeft, Axes::kYUpRight}) {
    const Space space{axes, Unit::kFoot};
    const Vec3 at{any(random), any(random), any(random)};
    const Vec3 local{any(random), any(random), any(random)};
    const Quat rotation{any(random), any(random), any(random), any(random)};
    const Scale scale{1, 2, 3};
    const Vec3 converted =
        Vertex(space.ToCoppice(at), space.ToCoppice(rotation), space.ToCoppice(scale), space.ToCoppice(local));
    EXPECT(IsNear(converted, space.ToCoppice(Vertex(at, rotation, scale, local))));
    EXPECT(IsNear(space.FromCoppice(space.ToCoppice(at)), at));
    EXPECT(space.FromCoppice(space.ToCoppice(rotation)) == rotation);
    EXPECT(space.FromCoppice(space.ToCoppice(scale)) == scale);
  }
}

TEST(TheBuilderConvertsShapes) {
  events::Trigger trigger;
  trigger.radius = 2;
  trigger.shapes.emplace_back().mutable_box() = {{1, 2, 3}, {4, 5, 6}, {0.1, 0.2, 0.3, 0.9}};
  events::Area area;
  area.shapes.emplace_back().mutable_capsule() = {{1, 2, 3}, 1, 2, {}};
  area.shapes.emplace_back().mutable_hull().points = {1, 2, 3, 4, 5, 6};
  DesignBuilder builder(Space::Godot());
  builder.AddTrigger(trigger);
  builder.AddArea(area);
  const events::Design design = builder.Build();

  using Numbers = std::vector<double>;
  const events::Box& box = *design.triggers[0].shapes[0].box();
  EXPECT(design.triggers[0].radius == 200.0 && box.center == Numbers{100, 300, 200});
  EXPECT(box.extent == Numbers{400, 600, 500} && box.rotation == Numbers{-0.1, -0.3, -0.2, 0.9});
  EXPECT(design.areas[0].shapes[0].capsule()->half_height == 200);
  EXPECT(design.areas[0].shapes[1].hull()->points == Numbers{100, 300, 200, 400, 600, 500});
}

TEST(BoundsHaveTheirLeastCornerFirstInAMirroredSpace) {
  DesignBuilder builder({Axes::kZUpRight, Unit::kMetre});
  builder.SetBounds({0, 1, 2}, {3, 4, 5});
  const events::Design design = builder.Build();
  EXPECT(design.bounds->min_ == std::vector<double>{0, -400, 200});
  EXPECT(design.bounds->max_ == std::vector<double>{300, -100, 500});
}

}  // namespace
}  // namespace coppice::testing
