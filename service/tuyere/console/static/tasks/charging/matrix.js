// A charging matrix as a table. Its rows are its own, since it may be of an earlier chute.

import { h } from "../../dom.js";
import { named, t } from "../../words.js";

export const isAngles = (row) => row.endsWith("_angles");
const dumpOf = (row) => row.slice(0, row.lastIndexOf("_"));
/** The rings of a row's dump. */
export const ringsOf = (matrix, row) => matrix[`${dumpOf(row)}_rings`];
export const rowName = (row) =>
  isAngles(row) ? t("{}, °", named(dumpOf(row))) : t("{} rings", named(dumpOf(row)));

export function blankMatrix({ dumps, positions }) {
  const rows = Object.keys(dumps).flatMap((dump) => [`${dump}_angles`, `${dump}_rings`]);
  return Object.fromEntries(rows.map((row) => [row, Array(positions).fill(0)]));
}

const sameShape = (a, b) =>
  Object.keys(a).length === Object.keys(b).length &&
  Object.keys(a).every((row) => a[row].length === b[row]?.length);

export const fits = (matrix, chute) => sameShape(matrix, blankMatrix(chute));

/** Whether they differ at most in the angles of positions that have no rings. */
export const sameMatrix = (a, b) =>
  sameShape(a, b) &&
  Object.keys(a).every((row) =>
    a[row].every((value, n) => value === b[row][n] || (isAngles(row) && !ringsOf(a, row)[n])),
  );

/** By its own angles, or by the chute's order where they do not show it. */
export function isWallFirst(matrix, chute) {
  let fall = 0;
  for (const row of Object.keys(matrix).filter(isAngles)) {
    const used = matrix[row].filter((_, n) => ringsOf(matrix, row)[n]);
    fall += used[0] - used.at(-1) || 0;
  }
  return fall ? fall > 0 : chute.order === "wall_first";
}

/** `cell(row, position)` gives each entry's `td`, and `ending(row)` may close its row. */
export function matrixGrid(chute, matrix, cell, ending) {
  const positions = [...Object.values(matrix)[0].keys()];
  const names = [t("wall"), t("centre")];
  const [first, last] = isWallFirst(matrix, chute) ? names : names.toReversed();
  const ends = positions.length > 1 ? { 0: first, [positions.at(-1)]: last } : {};
  const numbers = positions.map((n) => h("th", n + 1, ends[n] && h("small", ends[n])));
  const head = h("tr", h("th", t("Position")), numbers);
  const rows = Object.keys(matrix).map((row) => {
    const cells = positions.map((n) => cell(row, n));
    return h("tr", h("th", { scope: "row" }, rowName(row)), cells, ending?.(row));
  });
  return h("div.scrolls", h("table.matrix", h("thead", head), h("tbody", rows)));
}

/** A changed entry shows the present value struck out, above the new one. */
export const matrixTable = (chute, present, proposed) =>
  matrixGrid(chute, proposed, (row, n) => {
    const [before, after] = [present[row][n], proposed[row][n]];
    const isIdle = !ringsOf(proposed, row)[n];
    // Unlike the paper's, a real chute is not set to the angle of a position that it does not use.
    if (isIdle && !chute.is_default && !ringsOf(present, row)[n]) return h("td.idle", "–");
    return before === after
      ? h(`td.${isIdle ? "idle" : ""}`, after)
      : h("td.changed", h("del", before), h("ins", after));
  });
