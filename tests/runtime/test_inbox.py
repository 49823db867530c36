import asyncio

from hypothesis import given
from hypothesis import strategies as st

from dastream.runtime.inbox import MAX_SITE_BYTES, MAX_TOTAL_BYTES, Inbox
from dastream.runtime.link import Message


def burst(arrivals):
    """Of messages that come in one turn of the loop, those that were served, in that order."""

    async def main():
        inbox = Inbox(served.append)
        taken = sum(inbox.put(site, Message(site, payload)) for site, payload in arrivals)
        assert len(served) == 1, "the first is served without waiting for the loop"
        while len(served) < taken:  # noqa: ASYNC110
            await asyncio.sleep(0)

    served = []
    asyncio.run(main())
    return [(message.topic, message.payload) for message in served]


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=40))
def test_each_site_keeps_its_order_and_none_is_served_twice_while_another_waits(sites):
    arrivals = [(site, bytes([number])) for number, site in enumerate(sites)]
    served = burst(arrivals)
    for site in "abc":
        assert [m for m in served if m[0] == site] == [m for m in arrivals if m[0] == site]
    order = [site for site, _ in served[1:]]
    rounds = [order[:index].count(site) for index, site in enumerate(order)]
    assert rounds == sorted(rounds)


def test_a_site_cannot_hold_more_than_its_share():
    served = burst(100 * [("noisy", bytes(100_000))] + [("quiet", b"hello")])
    assert 30 < len(served) <= 2 + MAX_SITE_BYTES / 100_000
    assert served[2] == ("quiet", b"hello")


def test_many_noisy_sites_leave_room_for_a_quiet_one():
    noise = bytes(20_000)
    served = burst([(f"noisy{number % 50}", noise) for number in range(2000)] + [("quiet", bytes(7000))])
    assert len(served) <= 2 + MAX_TOTAL_BYTES / 20_000
    assert "quiet" in dict(served)


def test_endless_names_fill_only_so_much():
    assert len(burst([(str(number), b"") for number in range(50_000)])) < 2 * MAX_TOTAL_BYTES / 1000
