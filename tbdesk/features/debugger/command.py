"""`tbdesk debug`"""

import json
from collections.abc import Sequence

from tbdesk.console import reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import CommandError, warn
from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import default_dump, dumps_in, history_of
from tbdesk.features.debugger.first_bad import first_bad_lines
from tbdesk.features.debugger.model import Dump
from tbdesk.features.debugger.summary import summary
from tbdesk.model.problem import reason
from tbdesk.model.text import counted, printable


def run(arguments: Sequence[str], context: CommandContext) -> int:
    parser = reading.parser_for("debug", "Summarise a tfdbg2 dump, and find the source of its first NaN or infinity.")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--run", metavar="ID", help="show only the dump with this run id or name")
    options = parser.parse_intermixed_args(arguments)
    snapshot = reading.load(context, options.paths, options)
    all_dumps = dumps_in(snapshot)
    if not all_dumps:
        raise CommandError("found no debugger dump")
    dumps = [dump for dump in all_dumps if options.run is None or _has_name_or_id(dump, options.run)]
    if not dumps:
        raise CommandError(f"--run must be the id or name of one of: {', '.join(dump.name for dump in all_dumps)}")
    try:
        if options.json:
            _print_json(dumps)
        else:
            print("\n\n\n".join("\n".join(map(printable, _report_lines(dump))) for dump in dumps))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(reason(error)) from None
    return reading.exit_status(snapshot, options.strict)


def _has_name_or_id(dump: Dump, text: str) -> bool:
    return dump.name == text or (dump.metadata is not None and dump.metadata.run_id == text)


def _print_json(dumps: list[Dump]) -> None:
    main = default_dump(dumps)
    others = [{"name": dump.name, **summary(history_of(dump))} for dump in dumps if dump is not main]
    if others:
        other_count = counted(len(others), "other dump")
        warn(f"the output describes {main.name}, with {other_count} under `other_dumps`; use --run to choose one")
    print(json.dumps({"name": main.name, **summary(history_of(main)), "other_dumps": others}, allow_nan=False))


def _report_lines(dump: Dump) -> list[str]:
    history = history_of(dump)
    findings = findings_of(history)
    headline, evidence = wording.verdict(history)
    title = f"Dump {dump.name}"
    if dump.metadata:
        title += f": run id {dump.metadata.run_id or 'none'}, version {dump.metadata.tensorflow_version}"
    if len(history.bad):
        alerts = ", with ".join(f"{alert.value}: {count:,}" for alert, count in findings.alerts.items())
        recorded = f"Recorded: {wording.recorded_text(history)}."
        lines = [title, recorded, f"Tensors with {alerts}.", "", headline, *first_bad_lines(history)]
        lines += filter(None, [wording.later_nan_text(history)])
    else:
        lines = [title, "", headline, evidence]
    for note in findings.notes:
        lines += ["", note]
    return lines
