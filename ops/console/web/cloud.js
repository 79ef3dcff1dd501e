// Points sorted into a grid, so that a frame costs by what is in view.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Bounds In centimetres. */

const POINTS_PER_CELL = 12;

export class Cloud {
  /** @param {import('./api.js').Layer} layer */
  constructor({origin, xy}) {
    this.origin = origin;
    this.size = xy.length / 2;
    let left = Infinity, top = Infinity, right = -Infinity, bottom = -Infinity;
    for (let i = 0; i < xy.length; i += 2) {
      left = Math.min(left, xy[i]);
      right = Math.max(right, xy[i]);
      top = Math.min(top, xy[i + 1]);
      bottom = Math.max(bottom, xy[i + 1]);
    }
    /** @type {Bounds} */
    this.bounds = {left: left + origin[0], top: top + origin[1], right: right + origin[0], bottom: bottom + origin[1]};
    const side = this.side = Math.ceil(Math.sqrt(this.size / POINTS_PER_CELL));
    const cellSize = this.cellSize = Math.max(right - left, bottom - top, 1) * 1.001 / side;

    const cells = new Uint32Array(this.size);
    /** Cell c holds the points from starts[c] up to starts[c + 1]. Cells run row by row. */
    const starts = this.starts = new Uint32Array(side * side + 1);
    for (let i = 0; i < cells.length; i++) {
      cells[i] = Math.floor((xy[2 * i + 1] - top) / cellSize) * side + Math.floor((xy[2 * i] - left) / cellSize);
      starts[cells[i] + 1]++;
    }
    /** About how far a point is from its neighbours, in centimetres. */
    this.spacing = cellSize * Math.sqrt(starts.filter(Boolean).length / this.size);
    for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];

    const next = starts.slice();
    this.xy = new Float32Array(xy.length);
    /** Where each of the layer's points has gone. */
    this.sorted = cells.map((cell) => next[cell]++);
    for (let i = 0; i < cells.length; i++) {
      this.xy[2 * this.sorted[i]] = xy[2 * i];
      this.xy[2 * this.sorted[i] + 1] = xy[2 * i + 1];
    }
  }

  /** @param {number[][]} places */
  static of(places) {
    const origin = places[0] ?? [0, 0];
    return new Cloud({origin, xy: Float32Array.from(places.flatMap(([x, y]) => [x - origin[0], y - origin[1]]))});
  }

  /**
   * Reports whether a point lies within some centimetres of a place, along both axes.
   * @param {number[]} place
   * @param {number} slack
   */
  has([x, y], slack) {
    const {xy, origin} = this;
    for (const [start, end] of this.runs({left: x - slack, top: y - slack, right: x + slack, bottom: y + slack})) {
      for (let i = start; i < end; i++) {
        if (Math.abs(xy[2 * i] + origin[0] - x) <= slack && Math.abs(xy[2 * i + 1] + origin[1] - y) <= slack) return true;
      }
    }
    return false;
  }

  /**
   * Returns runs of points, each a start and an end, that hold all those within the bounds and few others.
   * @param {Bounds} within
   * @returns {Array<[number, number]>}
   */
  runs(within) {
    const {bounds, cellSize, side, starts} = this;
    const firstColumn = Math.max(0, Math.floor((within.left - bounds.left) / cellSize));
    const lastColumn = Math.min(side - 1, Math.floor((within.right - bounds.left) / cellSize));
    const lastRow = Math.min(side - 1, Math.floor((within.bottom - bounds.top) / cellSize));
    /** @type {Array<[number, number]>} */
    const runs = [];
    for (let row = Math.max(0, Math.floor((within.top - bounds.top) / cellSize)); row <= lastRow && firstColumn <= lastColumn; row++) {
      runs.push([starts[row * side + firstColumn], starts[row * side + lastColumn + 1]]);
    }
    return runs;
  }
}
