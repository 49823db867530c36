import json
from pathlib import Path
from typing import get_args

import jsonschema
import msgspec
import pytest

from dastream.events import Event
from dastream.homeassistant import discovery
from dastream.inputs import EndDialog
from dastream.schemas import schemas
from dastream.topics import topic_of
from tests.support.kiosk import Kiosk

SCHEMAS = schemas()


@pytest.fixture(scope="module")
def events():
    kiosk = Kiosk(contours=True)
    kiosk.pause(1)
    times = kiosk.speak(0.7)
    kiosk.pause(0.4)
    kiosk.say("to", final=False)
    kiosk.say("to brno", times)
    kiosk.feed(EndDialog())
    return kiosk.events


def test_the_documented_schemas_are_those_of_the_types():
    folder = Path(__file__).parents[1] / "docs" / "schemas"
    documented = {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}
    assert documented == SCHEMAS, "run: python -m dastream.schemas docs/schemas"


def test_every_kind_of_event_fits_its_schema(events):
    assert {type(event) for event in events} == set(get_args(Event))
    for message in json.loads(msgspec.json.encode(events)):
        validator = jsonschema.Draft202012Validator(SCHEMAS[message["type"]])
        validator.validate(message)
        assert not validator.is_valid(message | {"site": 7})


def test_home_assistant_is_pointed_at_the_topics_that_we_publish(events):
    found = discovery("kiosk", ["yes", "no"], status_topic="dastream/_worker/w/status")
    act, dialog, _ = map(json.loads, found.values())
    assert next(iter(found)) == "homeassistant/event/dastream-kiosk/act/config"
    assert act["event_types"] == ["yes", "no"]
    assert {act["state_topic"].replace("+", "visitor"), dialog["state_topic"]} < set(map(topic_of, events))


def test_home_assistant_ids_are_plain_and_distinct():
    topics = [topic for site in ("hala č.1", "hala ř.1") for topic in discovery(site, [], status_topic="s")]
    assert len(set(topics)) == 6
    assert all(topic.isascii() and " " not in topic and "." not in topic for topic in topics)
