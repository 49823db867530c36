"""`dastream recognize`: a speech recogniser that publishes on the transcript topic."""

import argparse
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from dastream.cli.options import add_broker_arguments, config_from, start_logging
from dastream.errors import DastreamError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command's options."""
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "file", nargs="?", type=Path, help="an audio file, played at its own pace (default: the microphones)"
    )
    source.add_argument("--stdin", action="store_true", help="read raw 16 kHz mono 16-bit samples")
    parser.add_argument(
        "--engine", choices=["sphinx", "whisper"], help="default: sphinx, or whisper with --model"
    )
    parser.add_argument("--model", help="Whisper's size, hub name or folder (default: base)")
    parser.add_argument("--language", default="en", help="Whisper's language code (default: en)")
    parser.add_argument("--speaker", metavar="NAME", help="who speaks (default: visitor)")
    parser.add_argument(
        "--print",
        action="store_true",
        help="print a file's or stdin's transcripts at full speed, and publish nothing",
    )
    add_broker_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Recognise until the audio ends."""
    import asyncio

    from dastream.inputs import Audio
    from dastream.recognizers import publisher
    from dastream.recognizers.sphinx import Sphinx
    from dastream.recognizers.transcriber import Transcriber
    from dastream.recognizers.whisper import DEFAULT_MODEL, Whisper
    from dastream.runtime.notify import Notifier
    from dastream.topics import check_name
    from dastream.transcripts.formats import own

    start_logging()
    config, notifier = config_from(args), Notifier()
    speaker = check_name("speaker", args.speaker or "visitor")
    whisper = args.engine == "whisper" or (args.engine is None and args.model is not None)
    if not whisper and (args.model or args.language != "en"):
        raise DastreamError("pocketsphinx has one model, for English: use --engine whisper")
    decoder = partial(Whisper, args.model or DEFAULT_MODEL, args.language) if whisper else Sphinx
    audio: Iterable[Audio]
    if args.file or args.stdin:
        blocks = publisher.stdin_blocks() if args.stdin else publisher.file_blocks(args.file, not args.print)
        audio = (Audio(block, site=config.site, speaker=speaker) for block in blocks)
        devices, channels = [], [(config.site, speaker)]
    elif args.print or not config.microphones:
        raise DastreamError("there is no audio to recognise: name a file, or give --stdin")
    else:
        audio = publisher.Microphones(config, args.speaker, notifier)
        devices = audio.devices
        channels = [(device.site, name) for device in devices for name in device.speakers]
    heard = publisher.transcribe(audio, {channel: Transcriber(decoder(), *channel) for channel in channels})
    if args.print:
        for said in heard:
            print(own.write(said).decode(), flush=True)
    else:
        asyncio.run(publisher.publish(config, heard, devices, notifier, patient=not args.file))
