// The demo's controls: the speed of time, and faults to simulate.

import { call } from "./api.js";
import { button, h, show } from "./dom.js";
import { attempt } from "./parts.js";
import { t } from "./words.js";

export function demoBar({ may, refresh }) {
  const [controls, failure] = [h("span.controls"), h("span")];
  const troubles = {
    wet_coke: t("Wet coke"),
    hang: t("Hang"),
    dead_sensor: t("Dead sensor"),
    stop: t("Stop"),
  };

  function switchFor(label, on, method, path, json) {
    const control = button(label, async () => {
      await attempt(failure, async () => {
        await call(method, `demo/${path}`, { json });
        show(failure);
      });
      refresh();
    });
    control.setAttribute("aria-pressed", on);
    return control;
  }

  return {
    element: h("span.demo", failure, controls),
    async refresh() {
      if (!may.decide) return;
      const state = await call("GET", "demo");
      show(
        controls,
        h("span", t("Time")),
        state.speeds.map((speed) =>
          switchFor(`×${speed}`, speed === state.speed, "PUT", "speed", { speed }),
        ),
        h("span", t("Simulate in {}", state.unit)),
        Object.entries(troubles).map(([trouble, label]) =>
          switchFor(label, state.troubles.includes(trouble), "POST", "troubles", { trouble }),
        ),
      );
    },
  };
}
