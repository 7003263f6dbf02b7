// A converter.

import { unitPage } from "../parts.js";
import { slagEndpointCard } from "../tasks/slag-endpoint.js";

export const page = unitPage(slagEndpointCard);
export { summary } from "../tasks/slag-endpoint.js";
