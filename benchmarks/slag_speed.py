"""What a 1080p frame costs, against Pillow's decoding it whole: `python -m benchmarks.slag_speed`.

The frames are the last of a simulated blow, enlarged, so each is judged against an hour of others.
Decoding and answering take turns, and each figure is a ratio of median processor times,
which other work on the machine disturbs least. It needs Linux.
"""

import http.client
import io
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.figures import print_table
from tests.bundles import deploy, reference
from tests.servers import Installation
from tuyere_models.core.times import DAY, SECOND, iso
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.loading import load_model
from tuyere_models.tasks.slag_endpoint.colour import read_colour
from tuyere_models.tasks.slag_endpoint.pictures import open_picture
from tuyere_models.tasks.slag_endpoint.track import Track
from tuyere_training.simulators.converter import Blow, Camera
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.converter import FRAME_SECONDS, PLANT, frame_file

BUNDLE = reference("slag-endpoint")
TIMED_FRAMES = 60
# The sensor's noise in levels, and the JPEG's quality. They decide the file's size.
CAMERAS = ((0, 75), (2, 85), (4, 92))


def enlarged(camera, second, noise, quality):
    levels = np.asarray(camera.picture(second).resize((1920, 1080), Image.Resampling.BICUBIC))
    grain = noise * np.random.default_rng(second).standard_normal((1080, 1920, 1), np.float32)
    content = io.BytesIO()
    picture = Image.fromarray((levels + grain).clip(0, 255).astype(np.uint8))
    picture.save(content, "JPEG", quality=quality)
    return content.getvalue()


class Asker:
    """One blow's frames, put to the model in this process and to a service over HTTP."""

    def __init__(self, client, model):
        self._model, self._track = model, Track()
        self._headers = {"Authorization": client.headers["Authorization"]}
        self._connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port)

    def decode(self, content, at):
        Image.open(io.BytesIO(content)).load()

    def answer(self, content, at):
        self._track, reading = self._track.add(read_colour(open_picture(content, None), None, at))
        return self._model.answer(Question(None, at, given=self._track.given("1", reading)))

    def post(self, content, at):
        path = f"/v1/units/cv1/slag-endpoint?blow=1&at={iso(at)}"
        self._connection.request("POST", path, content, self._headers)
        return json.loads(self._connection.getresponse().read()).get("result")

    def refuse(self, content, at):
        """What any request costs: as many bytes, which are no picture."""
        self.post(content[1:], at)


def processor_seconds(process):
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def measure(asker, server, start, noise, quality):
    blow = Blow(3000, 0)
    camera, seconds = Camera(blow), range(0, blow.endpoint, FRAME_SECONDS)
    for second in seconds[:-TIMED_FRAMES]:
        for ask in (asker.answer, asker.post):
            ask(frame_file(camera, second), start + second * SECOND)
    frames = {s: enlarged(camera, s, noise, quality) for s in seconds[-TIMED_FRAMES:]}
    clocks = dict.fromkeys((asker.decode, asker.answer), time.process_time)
    clocks |= dict.fromkeys((asker.refuse, asker.post), lambda: processor_seconds(server))
    spent, answered = [], 0
    for second, content in frames.items():
        for ask, clock in clocks.items():
            if ask == asker.post:  # so that the refusal has not warmed the caches
                asker.decode(content, start)
            started = clock()
            result = ask(content, start + second * SECOND)
            spent.append(clock() - started)
        answered += result is not None
    assert answered > 0.8 * TIMED_FRAMES  # a withheld frame would be quicker
    decode, *others = np.median(np.reshape(spent, (-1, len(clocks))), axis=0)
    size = np.median([len(content) for content in frames.values()])
    ratios = (f"{each / decode:.2f}×" for each in others)
    return f"{size / 1000:.0f}", f"{1000 * decode:.1f}", *ratios


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder), PLANT)
        with site.serving() as client:
            deploy(client, "/v1/units/cv1/models/slag-endpoint", BUNDLE)
            model = load_model(unpack(BUNDLE))
            rows = [
                measure(Asker(client, model), site.server, START + day * DAY, *camera)
                for day, camera in enumerate(CAMERAS)
            ]
    ratios = ["From bytes to answer", "A refused request", "The service's whole request"]
    print_table(["JPEG, kB", "Pillow, ms", *ratios], rows)


if __name__ == "__main__":
    main()
