"""The capture process: PortAudio on one side, a pipe on the other.

PortAudio can hang in any call once a device has gone, and it lists devices only once. A process can be
killed, and the next one sees the devices afresh. It imports no numpy, to stay small.

It writes one line of JSON (`device`, `rate`, `block` and `devices`, or `error`), and then blocks of `block`
frames, each a byte that is 1 after an overflow followed by interleaved 16-bit samples.
"""

import json
import os
import sys
import threading
from typing import Any

BLOCK_SECONDS = 0.04
"""Waking up costs more than the audio does, so shorter blocks cost more CPU in proportion."""


def _say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _choose(devices: list[dict[str, Any]], name: str) -> dict[str, Any]:
    """The device with exactly this name, or the only one whose name contains it."""
    found = [device for device in devices if device["name"] == name] or [
        device for device in devices if name.casefold() in device["name"].casefold()
    ]
    if len(found) != 1:
        names = ", ".join(repr(device["name"]) for device in found or devices) or "none found"
        advice = (
            "matches several devices: name one" if found else "is absent or busy: plug it in, or name another"
        )
        raise LookupError(f"the microphone {name!r} {advice} ({names})")
    return found[0]


def _forward(samples: Any, _frames: int, _time: Any, status: Any) -> None:
    sys.stdout.buffer.write(bytes([status.input_overflow]) + bytes(samples))
    sys.stdout.buffer.flush()


def _open(name: str, channels: int) -> Any:
    """The named device's stream, or the default one's, not yet started. Failure is a `LookupError`."""
    try:
        import sounddevice
    except OSError:
        raise LookupError("the PortAudio library is missing: install it (Debian: libportaudio2)") from None
    try:
        inputs = [device for device in sounddevice.query_devices() if device["max_input_channels"]]
        if not name and sounddevice.default.device["input"] < 0:
            raise LookupError("there is no microphone: plug one in, or run with --no-audio")
        device = _choose(inputs, name) if name else sounddevice.query_devices(kind="input")
        if device["max_input_channels"] < channels:
            raise LookupError(f"{device['name']!r} has fewer than {channels} channels: list fewer speakers")
        rate = int(device["default_samplerate"])
        block = round(rate * BLOCK_SECONDS)
        stream = sounddevice.RawInputStream(
            rate, block, device["index"], channels, "int16", callback=_forward, finished_callback=_leave
        )
    except sounddevice.PortAudioError as error:
        raise LookupError(
            f"the microphone does not open ({error.args[0]}): check that no other program holds it"
        ) from None
    _say(device=device["name"], rate=rate, block=block, devices=[each["name"] for each in inputs])
    return stream


def _leave() -> None:
    os._exit(0)  # without closing PortAudio, which may hang


def _leave_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    _leave()


def main(name: str, channels: str) -> None:
    """Stream until the device ends or standard input closes."""
    parent = threading.Thread(target=_leave_with_parent)
    parent.start()
    try:
        stream = _open(name, int(channels))
        stream.start()
        parent.join()
    except LookupError as error:
        _say(error=str(error))
    finally:
        _leave()


if __name__ == "__main__":
    main(*sys.argv[1:])
