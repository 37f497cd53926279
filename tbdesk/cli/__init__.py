"""The command line. Each command has a module, which is imported only when the command runs."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from tbdesk.cli.program import Program
from tbdesk.console.messages import CommandError, warn
from tbdesk.console.streams import is_closed_pipe, prepare_streams
from tbdesk.model.patterns import PatternError
from tbdesk.model.problem import reason


def run(arguments: Sequence[str], program: Program | None = None) -> int:
    """Returns the exit status. Wrong arguments raise SystemExit(2)."""
    program = program or Program()
    try:
        command = program.commands.get(arguments[0]) if arguments else None
        if command and not (command.yields_to_path and len(arguments) == 1 and os.path.exists(command.name)):
            status: int = command.run(arguments[1:], program)
        else:
            from tbdesk.cli import window

            status = window.run(arguments, program)
        sys.stdout.flush()
    except (CommandError, PatternError) as error:
        warn(str(error))
    except MemoryError as error:
        warn(reason(error))
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if not is_closed_pipe(error):
            warn(f"{error.filename or 'standard output'}: {reason(error)}")
    except Exception as error:
        from tbdesk.storage.error_log import record

        report = record(error)
        log_note = f"; the details are in {report.log}" if report.log else ""
        warn(f"unexpected error: {report.summary}{log_note}")
    else:
        return status
    return 1


def main() -> NoReturn:
    gc.set_threshold(50_000)  # Importing makes many objects and no garbage, and collecting takes a tenth of its time.
    # OpenBLAS starts a thread per core that spins for a while, and tbdesk multiplies no large matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    prepare_streams()
    if "TBDESK_ASKPASS" in os.environ:
        from tbdesk.storage.remote.askpass import relay

        os._exit(relay(" ".join(sys.argv[1:])))
    # Older macOS adds a process number when an app is double-clicked.
    status = run([argument for argument in sys.argv[1:] if not argument.startswith("-psn_")])
    sys.stderr.flush()
    # All output is written. Freeing gigabytes, or waiting for a thread stuck on a mount, would only delay the exit.
    os._exit(status)
