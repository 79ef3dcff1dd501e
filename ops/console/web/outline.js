// A solid's outline as seen from above.

const CIRCLE_CORNERS = 64;

/**
 * @param {number[]} vector
 * @param {number[]} quaternion
 */
function rotated([x, y, z], quaternion = [0, 0, 0, 1]) {
  const [i, j, k, w] = quaternion.map((part) => part / Math.hypot(...quaternion));
  const [tx, ty, tz] = [2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)];
  return [x + w * tx + j * tz - k * ty, y + w * ty + k * tx - i * tz];
}

/** @param {number[]} centre */
const circle = ([x, y], radius = 0) => Array.from({length: CIRCLE_CORNERS}, (_, n) => {
  const angle = 2 * Math.PI * n / CIRCLE_CORNERS;
  return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
});

/**
 * Andrew's monotone chain.
 * @param {number[][]} points
 */
function convexHull(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [sorted, sorted.toReversed()].flatMap((side) => {
    /** @type {number[][]} */
    const chain = [];
    for (const p of side) {
      while (chain.length >= 2) {
        const [a, b] = chain.slice(-2);
        if ((b[0] - a[0]) * (p[1] - a[1]) > (b[1] - a[1]) * (p[0] - a[0])) break;
        chain.pop();
      }
      chain.push(p);
    }
    return chain.slice(0, -1);
  });
}

/**
 * @param {import('./schema.js').Shape} shape
 * @returns {number[][]} The corners of a polygon.
 */
export function outline({sphere, box, other, capsule, hull}) {
  if (sphere) return circle(sphere.center, sphere.radius);
  if (hull) return convexHull(hull.points.flatMap((x, i) => (i % 3 ? [] : [[x, hull.points[i + 1]]])));
  const solid = capsule ?? box ?? other;
  if (!solid) return [];
  const {center, rotation, radius = 0, half_height: halfHeight = 0, extent = []} = solid;
  /** @param {number[]} offset */
  const placed = (offset) => rotated(offset, rotation).map((part, axis) => part + center[axis]);
  if (capsule) return convexHull([-1, 1].flatMap((end) => circle(placed([0, 0, end * (halfHeight - radius)]), radius)));
  return convexHull(Array.from({length: 8}, (_, corner) => placed(extent.map((half, axis) => (corner >> axis & 1 ? half : -half)))));
}
