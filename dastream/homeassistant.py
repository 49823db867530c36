"""Home Assistant's MQTT discovery: each site becomes a device with an event for its dialog acts."""

import re
import zlib
from collections.abc import Sequence

import msgspec

from dastream import __version__
from dastream.topics import PREFIX

# An empty result is ignored, so partial and withdrawn acts trigger nothing.
_ACT = (
    "{% if value_json.state == 'final' %}{{ {'event_type': value_json.label, 'speaker': value_json.speaker, "
    "'confidence': value_json.confidence, 'id': value_json.id} | to_json }}{% endif %}"
)


def discovery(
    site: str,
    labels: Sequence[str],
    prefix: str = PREFIX,
    *,
    status_topic: str,
    discovery_prefix: str = "homeassistant",
) -> dict[str, bytes]:
    """The payloads to publish retained, by topic. `status_topic` is the worker's, which has the last will.

    No entity carries what was said, because Home Assistant stores all that it is given.
    """
    node = f"{prefix}-{site}"
    if not re.fullmatch(r"[A-Za-z0-9_-]+", node):  # its ids allow nothing else
        node = f"{re.sub(r'[^A-Za-z0-9_-]', '_', node)}-{zlib.crc32(node.encode()):08x}"
    shared = {
        "device": {"identifiers": [node], "name": f"dastream {site}", "sw_version": __version__},
        "availability_topic": status_topic,
        "availability_template": "{{ 'online' if value_json.online else 'offline' }}",
    }
    entities: dict[tuple[str, str], dict[str, object]] = {
        ("event", "act"): {
            "name": "Dialog act",
            "state_topic": f"{prefix}/{site}/act/+",
            "event_types": list(labels),
            "value_template": _ACT,
        },
        ("binary_sensor", "dialog"): {
            "name": "Dialog",
            "state_topic": f"{prefix}/{site}/dialog",
            "value_template": "{{ 'ON' if value_json.type == 'dialog_started' else 'OFF' }}",
        },
        ("binary_sensor", "problem"): {
            "name": "Problem",
            "device_class": "problem",
            "entity_category": "diagnostic",
            "state_topic": f"{prefix}/{site}/status",
            "value_template": "{{ 'OFF' if value_json.state == 'ok' else 'ON' }}",
        },
    }
    return {
        f"{discovery_prefix}/{component}/{node}/{name}/config": msgspec.json.encode(
            {**entity, **shared, "unique_id": f"{node}-{name}"}
        )
        for (component, name), entity in entities.items()
    }
