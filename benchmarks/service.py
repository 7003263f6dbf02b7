"""What resends, swaps, shadows and overload cost a service: `make service-benchmark`."""

import asyncio
import json
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pandas as pd

from benchmarks.figures import print_table
from tests import plants
from tests.bundles import altered, deploy
from tests.servers import (
    Installation,
    eventually,
    new_database,
    postgres_server,
    redis_server,
)
from tuyere_models.core.times import MINUTE, iso_each

TAGS = 12


def minutes(count):
    table = pd.DataFrame(np.random.default_rng(0).normal(200, 5, (count, TAGS)).round(2))
    table = table.add_prefix("tag")
    table.insert(0, "time", iso_each(plants.T0 + MINUTE * np.arange(count)))
    return table


def seconds_to_post(client, unit, rows):
    body = json.dumps(plants.as_body(rows))
    started = time.perf_counter()
    client.post(f"/v1/units/{unit}/samples", content=body).raise_for_status()
    return time.perf_counter() - started


def resending(client):
    """A sliding 240-minute window, against its one new row and against 240 new rows."""
    table, spent = minutes(240 * 122), []
    for end in range(240, 360):
        spent.append(
            [
                seconds_to_post(client, "bf1", table[end - 240 : end]),
                seconds_to_post(client, "bf2", table[end - 1 : end]),
                seconds_to_post(client, "eaf1", table[240 * (end - 240) :][:240]),
            ]
        )
    window, row, fresh = np.median(spent, axis=0)
    return f"{window / row:.1f}×", f"{window / fresh:.2f}×"


def swapping(site, client):
    """From each of 20 promotions until both workers' logs say that they have loaded it."""
    path, finished = "/v1/units/bf1/models/silicon", threading.Event()
    client.post("/v1/units/bf1/samples", json=plants.as_body(plants.casts(20)))
    bundles = [
        plants.trained(site.folder, "silicon", plants.casts(), m).bundle for m in ("auto", "narx")
    ]
    versions = [client.post(path, content=bundle).json() for bundle in bundles]

    def loads():
        return [line for line in site.log.read_text().splitlines() if "model loaded" in line]

    def traffic():
        statuses = []
        while not finished.is_set():
            asked = "/v1/units/bf1/silicon?at=2024-03-02T14:00:00Z"
            statuses.append(client.get(asked, headers={"Connection": "close"}).status_code)
        return statuses

    delays = []
    with ThreadPoolExecutor(2) as pool:
        askers = [pool.submit(traffic) for _ in range(2)]
        try:
            for version in versions * 10:
                started = time.time()
                client.put(
                    f"{path}/live", json=version | {"override": "A benchmark."}
                ).raise_for_status()
                eventually(lambda: len(loads()) == 2 * len(delays) + 2)
                loaded = datetime.fromisoformat(json.loads(loads()[-1])["timestamp"])
                delays.append(loaded.timestamp() - started)
        finally:
            finished.set()
    statuses = [status for each in askers for status in each.result()]
    return f"{max(delays):.2f} s", f"{len(statuses) - statuses.count(200)} of {len(statuses):,}"


def shadowing(site, client):
    """A heat's answer with a shadow and without, in alternate spells."""
    path, spent = "/v1/units/eaf1/models/tap-temperature", {True: [], False: []}
    bundle = plants.trained(site.folder, "tap-temperature", plants.heats()).bundle
    deploy(client, path, bundle)
    for spell, heats in enumerate(np.array_split(plants.heats(800).to_dict("records"), 8)):
        if shadowed := spell % 2 == 1:
            deploy(client, path, altered(bundle), "shadow")
        else:
            client.delete(f"{path}/shadow")
        time.sleep(1.5)  # for the other worker
        for heat in heats:
            asked = {"heat": heat.pop("heat"), "time": heat.pop("time"), "inputs": heat}
            started = time.perf_counter()
            client.post("/v1/units/eaf1/tap-temperature", json=asked).raise_for_status()
            spent[shadowed].append(time.perf_counter() - started)
            time.sleep(0.02)
    return [f"{statistics.median(spent[True]) / statistics.median(spent[False]):.2f}×"]


async def overloading(client):
    """900 questions at the same moment, each on a connection of its own."""
    request = (
        "GET /v1/units/bf1/silicon?at=2024-03-02T14:00:00Z HTTP/1.1\r\nHost: tuyere\r\n"
        f"Authorization: {client.headers['authorization']}\r\n\r\n"
    ).encode()
    spent = {200: [], 429: []}

    async def ask(reader, writer):
        started = time.perf_counter()
        writer.write(request)
        spent[int((await reader.readline()).split()[1])].append(time.perf_counter() - started)
        writer.close()

    address = client.base_url.host, client.base_url.port
    connections = [await asyncio.open_connection(*address) for _ in range(900)]
    await asyncio.gather(*(ask(*each) for each in connections))
    return f"{len(spent[429])}", f"{statistics.median(spent[429]) / max(spent[200]):.2f}×"


def column(**settings):
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(folder, plants.PLANT, **settings)
        with site.serving(workers=2) as client:
            return [
                *resending(client),
                *swapping(site, client),
                *shadowing(site, client),
                *asyncio.run(overloading(client)),
            ]


def main():
    with postgres_server() as postgres, redis_server() as (redis, _):
        columns = column(), column(database_url=new_database(postgres), redis_url=redis)
    measures = (
        "A sliding 240-minute window, against its one new row",
        "The same window, against 240 new rows",
        "The slowest of 20 swaps to reach both workers",
        "Requests that failed during the swaps",
        "A heat's answer with a shadow, against one without",
        "Of 900 requests at once, those that get a 429",
        "The wait for that 429, against the wait for the last answer",
    )
    print_table(["", "SQLite", "PostgreSQL and Redis"], zip(measures, *columns, strict=True))


if __name__ == "__main__":
    main()
