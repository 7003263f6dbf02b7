"""Console pages that are left open on a running plant, and the memory that they hold."""

import re
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tests.bundles import deploy, reference
from tests.forks import Site
from tests.plants import T0
from tests.servers import free_port
from tuyere.demo.blast_furnace import DemoFurnace
from tuyere.demo.eaf import DemoEaf
from tuyere.demo.plant import PLANT
from tuyere.storage.alarms import Alarm, AlarmStore
from tuyere_models.core.times import HOUR, iso
from tuyere_models.plant.file import parse_plant
from tuyere_models.tasks import tasks_of
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories.converter import frame_file

PAGES = ("", "unit/bf1", "unit/eaf1", "unit/cv1", "alarms")
_ALARMS_A_PAGE = 25
# `refreshed()` refreshes the page as its timer would, and waits until no request is under way.
# After `held()` no further one is sent, until `release()`.
WATCH = """
const { createObjectURL, revokeObjectURL } = URL;
window.blobs = new Set();
URL.createObjectURL = (blob) => [...blobs.add(createObjectURL(blob))].at(-1);
URL.revokeObjectURL = (url) => (blobs.delete(url), revokeObjectURL(url));
let open = 0, gate = null;
const counted = (plain) => function (...given) {
  open++;
  return plain.apply(this, given).finally(() => open--);
};
for (const read of ["text", "blob"]) Response.prototype[read] = counted(Response.prototype[read]);
const send = counted(fetch);
window.fetch = async (...asked) => (await gate, send(...asked));
window.refreshed = async () => {
  document.dispatchEvent(new Event("visibilitychange"));
  do await new Promise((resolve) => setTimeout(resolve, 20));
  while (open);
};
window.held = async () => {
  await refreshed();
  gate = new Promise((resolve) => (window.release = resolve));
};
window.attached = () => {
  const nodes = document.createTreeWalker(document);
  for (let count = 1; ; count++) if (!nodes.nextNode()) return count;
};
"""


class Memory(NamedTuple):
    heap: int  # bytes of JavaScript's, which also grows by the code that is compiled
    objects: int
    nodes: int  # in the document
    detached: int  # nodes that are held outside it
    listeners: int
    blobs: int


def memory_of(page):
    """After a collection of garbage. The page must have been loaded with `WATCH`."""
    session = page.context.new_cdp_session(page)
    page.evaluate("() => held()")
    for _ in range(2):  # the first may only untie what the second can free
        session.send("HeapProfiler.collectGarbage")
    counters = session.send("Memory.getDOMCounters")
    nodes, blobs = page.evaluate("() => [attached(), blobs.size]")
    heap = int(session.send("Runtime.getHeapUsage")["usedSize"])
    root = session.send("Runtime.evaluate", {"expression": "Object.prototype"})["result"]
    found = session.send("Runtime.queryObjects", {"prototypeObjectId": root["objectId"]})
    objects = int(re.search(r"\d+", found["objects"]["description"])[0])  # as Array(12)
    session.detach()
    page.evaluate("() => release()")
    detached, listeners = counters["nodes"] - nodes, counters["jsEventListeners"]
    return Memory(heap, objects, nodes, detached, listeners, blobs)


def refresh(page):
    page.evaluate("() => refreshed()")


class RunningPlant:
    """The demo's units and models, on a service that can be stopped and started again."""

    def __init__(self, folder, stack):
        self._site, self._port, self._stack = Site(folder, PLANT), free_port(), stack
        self.now = T0 + 6 * HOUR
        self._site.set_clock(self.now)
        self._alarms = AlarmStore(stack.enter_context(self._site.database()))
        self.start()
        for name, unit in parse_plant(PLANT).units.items():
            for task in tasks_of(unit.kind):
                deploy(self.client, f"/v1/units/{name}/models/{task}", reference(task))
        self._furnaces = DemoFurnace(self._send, self.now), DemoEaf(self._send, self.now)
        self._frame = frame_file(Camera(Blow(1001, 1)), 600)
        self._log_alarms(range(self.now - _ALARMS_A_PAGE, self.now))
        self.advance(0)

    def start(self):
        self.client = self._stack.enter_context(self._site.serving(self._port))

    def kill(self):
        self.client.server.kill()
        self.client.server.join()

    def advance(self, span):
        """The furnaces post what happened, the camera one frame, and one alarm is logged."""
        self.now += span
        self._site.set_clock(self.now)
        for each in self._furnaces:
            each.catch_up(self.now)
        about = {"blow": f"B{self.now // (2 * HOUR)}", "at": iso(self.now)}
        self._send("POST", "/cv1/slag-endpoint", params=about, content=self._frame)
        self._log_alarms([self.now])

    def _log_alarms(self, times):
        self._alarms.keep(Alarm("bf1", "hot_top", "low", t, iso(t), "", cleared=t) for t in times)

    def _send(self, method, path, **body):
        return self.client.request(method, f"/v1/units{path}", **body).raise_for_status().json()


@contextmanager
def running_plant(folder):
    with ExitStack() as stack:
        yield RunningPlant(folder, stack)
