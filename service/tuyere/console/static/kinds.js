// Each kind of unit: its page, and what the plant page shows of it.

import { converterGlance, converterPage } from "./pages/converter.js";
import { eafGlance, eafPage } from "./pages/eaf.js";
import { furnaceGlance, furnacePage } from "./pages/furnace.js";

export const KINDS = {
  blast_furnace: { page: furnacePage, glance: furnaceGlance },
  eaf: { page: eafPage, glance: eafGlance },
  converter: { page: converterPage, glance: converterGlance },
};
