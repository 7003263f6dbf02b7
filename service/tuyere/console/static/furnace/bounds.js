// Keeping a matrix to its unit's bounds while it is edited.

import { isAngles } from "./matrix.js";

export const stepOf = (row) => (isAngles(row) ? 0.5 : 1);

/** The least and the most that an entry may be, given the rest: angles descend from the wall. */
export function room(matrix, { lower, upper }, row, n) {
  const [step, values] = [stepOf(row), matrix[row]];
  const [low, high] = [
    Math.ceil(lower[row][n] / step) * step,
    Math.floor(upper[row][n] / step) * step,
  ];
  if (isAngles(row)) {
    return [
      Math.max(low, (values[n + 1] ?? -Infinity) + step),
      Math.min(high, (values[n - 1] ?? Infinity) - step),
    ];
  }
  const isOnlyOne = values.every((rings, other) => other === n || !rings);
  return [Math.max(low, isOnlyOne ? 1 : 0), high];
}

/** The allowed value that is nearest to the wish. Where there is none, the entry stays. */
export function nearest(matrix, bounds, row, n, wish) {
  const [[low, high], step] = [room(matrix, bounds, row, n), stepOf(row)];
  if (!Number.isFinite(wish) || low > high) return matrix[row][n];
  return Math.min(Math.max(Math.round(wish / step) * step, low), high);
}

/** Tilts a whole row, the leading position first. One that is at its bound stays behind. */
export function tilt(matrix, bounds, row, by) {
  const positions = [...matrix[row].keys()];
  for (const n of by > 0 ? positions : positions.toReversed()) {
    matrix[row][n] = nearest(matrix, bounds, row, n, matrix[row][n] + by);
  }
}

export function isWithin(matrix, bounds, row, n) {
  const [[low, high], value] = [room(matrix, bounds, row, n), matrix[row][n]];
  return low <= value && value <= high && value % stepOf(row) === 0;
}
