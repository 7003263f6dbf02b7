// What a chute can run, and what a unit's bounds allow, of a matrix that is being edited.

import { t } from "../../words.js";
import { isAngles, ringsOf, rowName } from "./matrix.js";

const MAX_RINGS = 30; // at one position, as in the service
const MIN_TILT = 0.5; // °

/** Tenths are not exact in binary. */
export const rounded = (value) => Math.round(value * 1e6) / 1e6;
const onGrid = (round, value, step) => rounded(round(rounded(value / step)) * step);

export const stepOf = (chute, row) => (isAngles(row) ? chute.angle_step : chute.ring_step);
export const entryName = (row, n) => t("{}, position {}", rowName(row), n + 1);

/** The angle of a position without rings counts only on the default chute, if it has one. */
const counts = (chute, matrix, row, n) =>
  !isAngles(row) || ringsOf(matrix, row)[n] !== 0 || (chute.is_default && matrix[row][n] !== 0);

/** For each of a row's values, why the chute could not run it, or "" if it could. */
export function absurdities({ chute }, matrix, row) {
  const max = isAngles(row) ? chute.landing.length - 1 : MAX_RINGS;
  const material = Object.entries(chute.dumps).find(([dump]) => row === `${dump}_rings`)?.[1];
  const alike = Object.keys(chute.dumps).filter((dump) => chute.dumps[dump] === material);
  const isEmpty = material && alike.every((dump) => matrix[`${dump}_rings`].every((v) => v === 0));
  return matrix[row].map((value, n) => {
    const name = entryName(row, n);
    if (Number.isNaN(value)) return t("{} needs a number, with a point for decimals.", name);
    if (value > max) return t("{} must be from {} to {}.", name, 0, max);
    return isEmpty && n === 0 ? t("{}: some position must have a ring.", rowName(row)) : "";
  });
}

/** For each of a row's values, how it breaks the unit's bounds, if it has any, or its order. */
export function breaches({ chute, bounds }, matrix, row) {
  const step = stepOf(chute, row);
  let before; // the last position whose angle counts
  return matrix[row].map((value, n, values) => {
    if (Number.isNaN(value) || !counts(chute, matrix, row, n)) return "";
    const name = entryName(row, n);
    if (bounds) {
      const low = onGrid(Math.ceil, bounds.lower[row][n], step);
      const high = onGrid(Math.floor, bounds.upper[row][n], step);
      if (value < low || value > high || onGrid(Math.round, value, step) !== value) {
        return t("{} must be from {} to {}, in steps of {}.", name, low, high, step);
      }
    }
    const [rise, other] = [value - values[before], [values[before], before + 1]];
    before = n;
    if (!isAngles(row)) return "";
    if (chute.order === "centre_first") {
      return rise < 0 ? t("{} must not be below the {} at position {}.", name, ...other) : "";
    }
    if (chute.is_default) {
      return rise >= 0 ? t("{} must be below the {} at position {}.", name, ...other) : "";
    }
    return rise > 0 ? t("{} must not be above the {} at position {}.", name, ...other) : "";
  });
}

/**
 * A whole row of angles, moved towards the wall (1) or the centre (−1). One stays behind if moving
 * it would give a fault, as `faultsOf(matrix)` finds them.
 */
export function tilted(chute, matrix, row, sign, faultsOf) {
  const by = sign * onGrid(Math.ceil, MIN_TILT, chute.angle_step);
  const positions = [...matrix[row].keys()];
  const firstLeads = sign > 0 === (chute.order === "wall_first");
  let angles = matrix[row];
  for (const n of firstLeads ? positions : positions.toReversed()) {
    const moved = angles.with(n, rounded(angles[n] + by));
    const isFree = angles[n] > 0 && moved[n] > 0;
    if (isFree && !faultsOf({ ...matrix, [row]: moved }).some(Boolean)) angles = moved;
  }
  return angles;
}
