// Where a matrix's ore and coke land, across the throat. It does not show how they then roll.

import { chart, colour, draw, legend } from "../../charts.js";
import { h } from "../../dom.js";
import { t } from "../../words.js";
import { isWallFirst } from "./matrix.js";

const RADII = Array.from({ length: 81 }, (_, n) => n / 80);
const SPREAD = 0.05; // of the radius, over which one ring is drawn

const sum = (values) => values.reduce((a, b) => a + b, 0);

function lands({ landing }, angle) {
  const [below, above] = [landing[Math.floor(angle)], landing[Math.ceil(angle)]];
  return below + (above - below) * (angle % 1);
}

/** At each of the RADII, in shares of all of the material. Rings divide their dump's mass. */
function depths(chute, matrix, material) {
  const dumps = Object.keys(chute.dumps).filter((dump) => chute.dumps[dump] === material);
  const heaps = dumps.flatMap((dump) =>
    matrix[`${dump}_rings`].map((count, n, rings) => ({
      mass: count && (chute.masses[dump] * count) / sum(rings),
      at: lands(chute, matrix[`${dump}_angles`][n]),
    })),
  );
  const total = sum(heaps.map(({ mass }) => mass)) || 1;
  const near = (radius, at) => Math.exp(-0.5 * ((radius - at) / SPREAD) ** 2);
  return RADII.map((radius) => sum(heaps.map(({ mass, at }) => mass * near(radius, at))) / total);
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
    show({ chute }, present, proposed) {
      const trace = (matrix, material, look) => {
        const side = material === "ore" ? 1 : -1; // ore is drawn above the axis, and coke below
        const y = depths(chute, matrix, material).map((depth) => side * depth);
        return { x: RADII, y, hoverinfo: "skip", ...look };
      };
      const traces = ["ore", "coke"].flatMap((material) => {
        const area = { mode: "none", fill: "tozeroy", fillcolor: colour(material) };
        const outline = { mode: "lines", line: { color: colour("ink"), width: 2 } };
        const [now, then] = [trace(present, material, area), trace(proposed, material, outline)];
        return then.y.some((depth, n) => depth !== now.y[n]) ? [now, then] : [now];
      });
      const all = traces.flatMap(({ y }) => y);
      const [top, bottom] = [Math.max(...all, 0.1), Math.min(...all, -0.1)];
      key.lastChild.hidden = traces.length === 2;
      draw(plot, traces, {
        xaxis: {
          range: isWallFirst(present, chute) ? [1, 0] : [0, 1],
          tickvals: [1, 0],
          ticktext: [t("wall"), t("centre")],
        },
        yaxis: {
          range: [1.05 * bottom, 1.05 * top],
          tickvals: [top / 2, bottom / 2],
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
