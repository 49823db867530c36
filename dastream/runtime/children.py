"""Child processes that end when their standard input closes, and so never outlive us."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from subprocess import PIPE
from typing import Any


@asynccontextmanager
async def python_child(
    *arguments: str, grace: float, **streams: Any
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run this Python with the arguments. On leaving, the child has `grace` seconds before it is killed."""
    # In a session of its own, Ctrl-C does not reach it, so it ends in its turn.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", *arguments, stdin=PIPE, start_new_session=True, **streams
    )
    assert process.stdin
    try:
        yield process
    finally:
        process.stdin.close()
        try:
            async with asyncio.timeout(grace):
                await process.communicate()
        except TimeoutError:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
