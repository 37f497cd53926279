"""`tbdesk bench`"""

import argparse
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from tbdesk import kernel
from tbdesk.cli.program import Program
from tbdesk.console.messages import CommandError, warn
from tbdesk.formats.events.counting import RecordCounts, count_file

_MAX_BYTES = 1 << 40
_BOOLEANS = {"1": True, "t": True, "true": True, "0": False, "f": False, "false": False}


def run(arguments: Sequence[str], program: Program) -> int:
    options = _parser().parse_intermixed_args([word for argument in arguments for word in _translate_go_flag(argument)])
    try:
        engine = kernel.named(options.reader) if options.reader else kernel.default()
    except ImportError:
        raise CommandError("the native reader is not built; install a C compiler, then reinstall tbdesk") from None
    ballast = b"\1" * options.ballast  # The system would not really allocate pages of zeros.
    if options.parseproto:
        from tbdesk.formats.events.decoding import decode

        decode(b"", False)  # Set protobuf up before the timing starts.
    counts = RecordCounts()
    with ExitStack() as profiles:
        for profile, path in ((_cpu_profile, options.cpuprofile), (_memory_profile, options.memprofile)):
            if path:
                profiles.enter_context(profile(path))
        start = time.perf_counter()
        for path in options.files:
            count_file(path, engine, options.checksum, options.parseproto, options.bufsize, counts)
        seconds = max(time.perf_counter() - start, 1e-9)
    for problem in counts.problems:
        warn(str(problem))
    print(f"all done; read {counts.records} records ({counts.payload_bytes} bytes payload)")
    rates = f"{counts.file_bytes / 1e6 / seconds:.1f} MB/s, {counts.records / seconds:.0f} records/s"
    print(f"{rates} ({seconds:.3f} s, {engine.NAME} reader)")
    if ballast:
        print(f"ballast len: {len(ballast)}")
    has_failed = counts.problems and (options.strict or not counts.records)
    return 1 if has_failed else 0


def _parser() -> argparse.ArgumentParser:
    description = "Read every record of event files, and report the speed. Flags take one dash or two."
    parser = argparse.ArgumentParser("tbdesk bench", description=description, allow_abbrev=False)
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file of records, such as an event file")

    def add(name: str, help_text: str, **details: Any) -> None:
        parser.add_argument(f"--{name}", f"-{name}", help=help_text, **details)

    add("checksum", "verify the checksum of each record", action="store_true")
    add("parseproto", "also decode each record", action="store_true")
    add("bufsize", "bytes to read at a time (default: 8192)", type=_byte_count, default=8192, metavar="N")
    add("cpuprofile", "write a profile that Python's pstats reads", metavar="FILE")
    add("memprofile", "write a snapshot that Python's tracemalloc reads", metavar="FILE")
    add("ballast", "bytes of extra memory to hold during the run", type=_byte_count, default=0, metavar="N")
    add(
        "reader",
        "native is the fast reader in C; python is the one that needs no compiler",
        choices=["native", "python"],
    )
    add("strict", "exit with status 1 if anything could not be read", action="store_true")
    return parser


def _translate_go_flag(argument: str) -> list[str]:
    """Accepts `-checksum=true` and `-checksum=false`, as Go's flags do. Returns the arguments for argparse."""
    flag, _, value = argument.partition("=")
    if flag.startswith("-") and flag.lstrip("-") in ("checksum", "parseproto") and value.lower() in _BOOLEANS:
        return [flag] if _BOOLEANS[value.lower()] else []
    return [argument]


def _byte_count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) <= _MAX_BYTES):
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to {_MAX_BYTES}, not {text}")
    return int(text)


@contextmanager
def _cpu_profile(path: str) -> Iterator[None]:
    import cProfile

    with cProfile.Profile() as profile:
        yield
    profile.dump_stats(path)


@contextmanager
def _memory_profile(path: str) -> Iterator[None]:
    import tracemalloc

    tracemalloc.start()
    try:
        yield
        tracemalloc.take_snapshot().dump(path)
    finally:
        tracemalloc.stop()
