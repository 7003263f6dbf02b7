// An arc furnace.

import { unitPage } from "../parts.js";
import { tapTemperatureCard } from "../tasks/tap-temperature.js";

export const page = unitPage(tapTemperatureCard);
export { summary } from "../tasks/tap-temperature.js";
