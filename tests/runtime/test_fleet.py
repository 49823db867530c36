from collections import Counter
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.runtime.fleet import owner
from tests.support.processes import Process
from tests.support.waiting import free_port, wait_until

SITES = [f"site{number}" for number in range(8)]


@given(st.text(), st.lists(st.text(), min_size=2, max_size=6, unique=True))
def test_workers_agree_in_any_order_and_one_that_leaves_moves_only_its_own_sites(site, workers):
    assert owner(site, workers) == owner(site, workers[::-1])
    assert owner(site, workers) in (workers[0], owner(site, workers[1:]))


def test_sites_are_shared_out_evenly():
    shares = Counter(owner(f"kiosk-{number}", ["a", "b", "c"]) for number in range(3000))
    assert min(shares.values()) > 900


def test_a_worker_with_a_list_of_sites_leaves_the_others_alone(mosquitto, service, subscriber):
    service("--no-audio", "--broker", mosquitto.url, config="fleet.sites = ['hall']")
    client = subscriber(mosquitto.url)
    client.publish("dastream/platform/transcript/visitor", "hello")
    client.publish("dastream/hall/transcript/visitor", "hello")
    client.event("turn_ended")
    assert {event["site"] for event in client.finals() + client.events("status")} == {"hall"}


@pytest.fixture
def cluster(program, tmp_path):
    """Three nats-server nodes, each with its MQTT `url`."""
    routes = [free_port() for _ in range(3)]
    urls, nodes = [f"nats://127.0.0.1:{route}" for route in routes], []
    for number, route in enumerate(routes):
        port, folder = free_port(), tmp_path / f"node{number}"
        folder.with_suffix(".conf").write_text(f"""
            server_name: node{number}
            listen: "127.0.0.1:-1"
            jetstream {{ store_dir: "{folder}" }}
            mqtt {{ listen: "127.0.0.1:{port}" }}
            cluster {{ name: fleet, listen: "127.0.0.1:{route}", routes: {urls} }}
        """)
        node = Process(
            [program("nats-server"), "-c", folder.with_suffix(".conf")], folder.with_suffix(".log")
        )
        node.url = f"mqtt://127.0.0.1:{port}"
        nodes.append(node)
    try:
        for node in nodes:
            node.start()
        wait_until(lambda: any("new metadata leader" in node.log for node in nodes))
        yield nodes
    finally:
        for node in nodes:
            node.kill()


def test_two_workers_on_a_cluster_tag_each_site_once_through_a_lost_node_and_a_restart(
    cluster, service, subscriber
):
    def say(id):
        for site in SITES:
            client.publish(f"dastream/{site}/transcript/visitor", {"text": "thanks", "id": id})

    def tagged(id):
        return {act["site"] for act in client.finals(transcript=id)} == set(SITES)

    def all_resume():
        """While it elects leaders, the cluster itself loses some messages that it has acknowledged."""
        say(id := next(ids))
        with suppress(AssertionError):
            return wait_until(lambda: tagged(id), timeout=2)

    ids = map(str, count())
    # At QoS 0 the observer does not depend on those elections.
    client = subscriber(cluster[2].url, "dastream/+/act/+", "dastream/+/status", qos=0)
    workers = {}
    for name, node in zip(("north", "south"), cluster, strict=False):
        others = [other.url for other in cluster if other is not node]
        config = f"fleet.worker = '{name}'\nfleet.workers = ['north', 'south']\nmqtt.other_nodes = {others}"
        workers[name] = service("--no-audio", "--broker", node.url, config=config)
    wait_until(all_resume)
    owners = {site: client.event("status", site=site)["worker"] for site in SITES}
    assert set(owners.values()) == {"north", "south"}

    cluster[0].kill()
    workers["north"].wait_for_log("connected to the broker")
    wait_until(all_resume)

    workers["south"].stop()
    say("meanwhile")
    wait_until(lambda: client.finals(transcript="meanwhile"))
    workers["south"].start()
    wait_until(lambda: tagged("meanwhile"))
    wait_until(all_resume)

    acts = {act["id"]: (act["site"], act["transcript"]) for act in client.finals()}
    assert len(acts) == len(set(acts.values()))
    assert {(status["site"], status["worker"]) for status in client.events("status")} == set(owners.items())
