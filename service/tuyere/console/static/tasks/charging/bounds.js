// What a unit's bounds allow of a matrix that is being edited.

import { t } from "../../words.js";
import { ROWS, isAngles } from "./matrix.js";

export const stepOf = (row) => (isAngles(row) ? 0.5 : 1);
export const entryName = (row, n) => t("{}, position {}", ROWS[row], n + 1);

/** NaN for all but plain decimals: `Number` would read "" as 0, and "0x26" as 38. */
export const numberIn = (text) => (/^\s*\d+(\.\d*)?\s*$/.test(text) ? Number(text) : NaN);

/** The least and the most that an entry may be. */
function range({ lower, upper }, row, n) {
  const step = stepOf(row);
  return [Math.ceil(lower[row][n] / step) * step, Math.floor(upper[row][n] / step) * step];
}

/** For each of a row's values, why it may not be charged, or "" if it may. */
export function faultsOf(values, bounds, row) {
  const isWithin = (n) => {
    const [low, high] = range(bounds, row, n);
    return low <= values[n] && values[n] <= high && values[n] % stepOf(row) === 0;
  };
  return values.map((value, n) => {
    const name = entryName(row, n);
    if (Number.isNaN(value)) return t("{} needs a number, with a point for decimals.", name);
    if (!isWithin(n)) {
      const limits = [...range(bounds, row, n), stepOf(row)];
      return t("{} must be from {} to {}, in steps of {}.", name, ...limits);
    }
    if (isAngles(row) && n > 0 && isWithin(n - 1) && value >= values[n - 1]) {
      return t("{} must be below the {} at position {}.", name, values[n - 1], n);
    }
    const isEmpty = n === 0 && values.every((each) => each === 0);
    return isEmpty ? t("{}: some position must have a ring.", ROWS[row]) : "";
  });
}

/** A whole row of angles, moved. One that is at its bound stays behind. */
export function tilted(angles, bounds, row, by) {
  const positions = [...angles.keys()];
  for (const n of by > 0 ? positions : positions.toReversed()) {
    const moved = angles.with(n, angles[n] + by);
    if (!faultsOf(moved, bounds, row).some(Boolean)) angles = moved;
  }
  return angles;
}
