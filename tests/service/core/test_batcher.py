import asyncio

from tuyere.core.batcher import Batcher


def test_a_turn_that_hangs_does_not_hold_up_the_next(monkeypatch):
    monkeypatch.setattr("tuyere.core.batcher._MAX_WAIT_SECONDS", 0.01)

    async def scene():
        begun, go = asyncio.Event(), asyncio.Event()

        async def work(key, items):
            if not begun.is_set():
                begun.set()
                await go.wait()
            return items

        together = Batcher(work)
        first = together.ask("key", 1)
        await begun.wait()
        second = await asyncio.wait_for(together.ask("key", 2), 20)
        go.set()
        return await first, second

    assert asyncio.run(scene()) == (1, 2)


def test_a_request_never_joins_a_turn_that_has_begun():
    async def scene():
        turns, go = [], asyncio.Event()

        async def work(key, items):
            turns.append(items)
            await go.wait()
            return [1 / item for item in items]

        together = Batcher(work)
        first, gone = together.ask("key", 1), together.ask("key", 2)
        while not turns:
            await asyncio.sleep(0)
        later = [together.ask("key", 4), together.ask("key", 0)]
        gone.cancel()
        go.set()
        results = await asyncio.gather(first, *later, return_exceptions=True)
        return turns, results, await together.ask("key", 5)

    turns, (first, *failed), afterwards = asyncio.run(scene())
    assert (turns, first, afterwards) == ([[1, 2], [4, 0], [5]], 1, 0.2)
    assert [type(each) for each in failed] == [ZeroDivisionError] * 2


def test_a_batch_is_no_larger_than_asked_and_keys_are_not_mixed():
    async def scene():
        turns = []

        async def work(key, items):
            turns.append((key, items))
            return [-item for item in items]

        together = Batcher(work, max_batch=2)
        return await asyncio.gather(*(together.ask(n % 2, n) for n in range(5))), sorted(turns)

    assert asyncio.run(scene()) == ([0, -1, -2, -3, -4], [(0, [0, 2]), (0, [4]), (1, [1, 3])])


def test_a_lingering_batch_waits_for_the_last_ones_clients_and_a_lone_request_for_nobody():
    sizes = []

    async def work(_, items):
        sizes.append(len(items))
        await asyncio.sleep(0.001)
        return items

    async def client(batcher, number):
        for turn in range(5):
            await asyncio.sleep(0.002 * number * (turn > 0))
            assert await batcher.ask("key", number) == number

    async def main(seconds, clients):
        batcher = Batcher(work, linger_seconds=seconds)
        await asyncio.wait_for(asyncio.gather(*(client(batcher, n) for n in range(clients))), 30)

    asyncio.run(main(60, 4))
    asyncio.run(main(60, 1))
    assert sizes == [4] * 5 + [1] * 5
