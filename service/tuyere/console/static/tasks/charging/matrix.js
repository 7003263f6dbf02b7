// A charging matrix as a table, and as a picture of where the burden falls.

import { chart, colour, draw, legend } from "../../charts.js";
import { h } from "../../dom.js";
import { t } from "../../words.js";

export const ROWS = {
  ore_angles: t("Ore, °"),
  ore_rings: t("Ore rings"),
  coke_angles: t("Coke, °"),
  coke_rings: t("Coke rings"),
};

export const isAngles = (row) => row.endsWith("angles");
export const sameMatrix = (a, b) =>
  Object.keys(ROWS).every((row) => a[row].every((value, n) => value === b[row][n]));

/** `cell(row, position)` gives each entry's `td`, and `ending(row)` may close its row. */
export function matrixGrid(cell, ending) {
  const positions = [...Array(11).keys()];
  const ends = { 0: t("wall"), 10: t("centre") };
  const numbers = positions.map((n) => h("th", n + 1, ends[n] && h("small", ends[n])));
  const head = h("tr", h("th", t("Position")), numbers);
  const rows = Object.entries(ROWS).map(([row, label]) => {
    const cells = positions.map((n) => cell(row, n));
    return h("tr", h("th", { scope: "row" }, label), cells, ending?.(row));
  });
  return h("div.scrolls", h("table.matrix", h("thead", head), h("tbody", rows)));
}

/** A changed entry shows the present value struck out, above the new one. */
export const matrixTable = (present, proposed) =>
  matrixGrid((row, n) => {
    const [before, after] = [present[row][n], proposed[row][n]];
    const isIdle = !proposed[row.replace("angles", "rings")][n];
    return before === after
      ? h(`td.${isIdle ? "idle" : ""}`, after)
      : h("td.changed", h("del", before), h("ins", after));
  });

const RADII = Array.from({ length: 81 }, (_, n) => n / 80);
const SPREAD = 0.06; // of the radius, over which one ring is drawn

/**
 * A sketch, since no plant file gives the throat's size or how the burden rolls: the unit's range
 * of angles, from `least` to `most`, is spread evenly from near the centre to the wall.
 */
function depths(matrix, material, [least, most]) {
  const [angles, rings] = [matrix[`${material}_angles`], matrix[`${material}_rings`]];
  const total = rings.reduce((a, b) => a + b);
  const lands = (angle) => 0.1 + (0.85 * (angle - least)) / (most - least || 1);
  const near = (radius, angle) => Math.exp(-0.5 * ((radius - lands(angle)) / SPREAD) ** 2);
  return RADII.map((radius) =>
    angles.reduce((sum, angle, n) => sum + (rings[n] / total) * near(radius, angle), 0),
  );
}

export function burdenPicture() {
  const plot = chart(t("Where ore and coke fall"), "burden");
  const key = legend(
    ["ore", t("Ore now")],
    ["coke", t("Coke now")],
    ["solid", t("Changed matrix")],
  );
  return {
    element: h("div.picture", plot, key),
    show(unit, present, proposed) {
      const all = [unit.bounds.lower, unit.bounds.upper, present, proposed];
      const angles = all.flatMap((each) => [...each.ore_angles, ...each.coke_angles]);
      const reach = [Math.min(...angles), Math.max(...angles)];
      const trace = (matrix, material, look) => {
        const side = material === "ore" ? 1 : -1; // ore is drawn above the axis, and coke below
        const y = depths(matrix, material, reach).map((depth) => side * depth);
        return { x: RADII, y, hoverinfo: "skip", ...look };
      };
      const traces = ["ore", "coke"].flatMap((material) => {
        const area = { mode: "none", fill: "tozeroy", fillcolor: colour(material) };
        const outline = { mode: "lines", line: { color: colour("ink"), width: 2 } };
        const [now, then] = [trace(present, material, area), trace(proposed, material, outline)];
        return then.y.some((depth, n) => depth !== now.y[n]) ? [now, then] : [now];
      });
      key.lastChild.hidden = traces.length === 2;
      draw(plot, traces, {
        xaxis: { range: [1, 0], tickvals: [1, 0], ticktext: [t("wall"), t("centre")] },
        yaxis: {
          tickvals: [0.2, -0.2],
          ticktext: [t("Ore"), t("Coke")],
          showgrid: false,
          zeroline: true,
          zerolinecolor: colour("quiet"),
        },
        margin: { r: 24, b: 20 },
      });
    },
  };
}
