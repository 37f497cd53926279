"""`tbdesk debug`"""

import json
from collections.abc import Sequence

from tbdesk.console import reading
from tbdesk.console.context import CommandContext
from tbdesk.console.messages import CommandError, warn
from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.contents import source_line
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import TensorHistory, dumps_in, history_of, usual_dump
from tbdesk.features.debugger.analysis.links import TensorLinks
from tbdesk.features.debugger.analysis.stacks import CodeOwner, calls_of, most_useful
from tbdesk.features.debugger.model import Dump
from tbdesk.features.debugger.summary import summary
from tbdesk.model.problem import reason
from tbdesk.model.text import counted, printable

_MOST_LISTED = 12


def run(arguments: Sequence[str], context: CommandContext) -> int:
    parser = reading.parser_for("debug", "Say what a tfdbg2 dump recorded, and where its first NaN or infinity arose.")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--run", metavar="ID", help="only the dump with this run id or name")
    options = parser.parse_intermixed_args(arguments)
    snapshot = reading.load(context, options.paths, options)
    if not (found := dumps_in(snapshot)):
        raise CommandError("found no debugger dump")
    if not (
        dumps := [dump for dump in found if options.run in (None, dump.name, dump.metadata and dump.metadata.run_id)]
    ):
        raise CommandError(f"--run must be the id or name of one of: {', '.join(dump.name for dump in found)}")
    try:
        if options.json:
            first = usual_dump(dumps)
            others = [{"name": dump.name, **summary(history_of(dump))} for dump in dumps if dump is not first]
            if others:
                warn(
                    f"this is about {first.name}; `other_dumps` has {counted(len(others), 'other')}, and --run chooses"
                )
            print(
                json.dumps({"name": first.name, **summary(history_of(first)), "other_dumps": others}, allow_nan=False)
            )
        else:
            print("\n\n\n".join("\n".join(map(printable, _story(dump))) for dump in dumps))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(reason(error)) from None
    return reading.exit_status(snapshot, options.strict)


def _story(dump: Dump) -> list[str]:
    history, metadata = history_of(dump), dump.metadata
    findings, (headline, evidence) = findings_of(history), wording.verdict(history)
    lines = [
        f"Dump {dump.name}"
        + (f": run id {metadata.run_id or 'none'}, version {metadata.tensorflow_version}" if metadata else ""),
    ]
    if len(history.bad):
        lines.append(evidence)
        lines.append(
            "Tensors with "
            + ", with ".join(f"{alert.value}: {count:,}" for alert, count in findings.alerts.items())
            + "."
        )
    lines += ["", headline, *[evidence] * (not len(history.bad))]
    if len(history.bad):
        first, links = int(history.bad[0]), TensorLinks(history)
        lines += _about(history, links, first)
        if (origin := links.origin(first)).position != first:
            lines += [
                "",
                f"It came from {wording.tensor_text(history, origin.position)}",
                *_about(history, links, origin.position),
            ]
        lines.append(f"  The trail ends here: {wording.origin_text(origin)}.")
    return lines + [line for note in findings.notes for line in ("", note)]


def _about(history: TensorHistory, links: TensorLinks, position: int) -> list[str]:
    site, value = history.site(position), history.value(position)
    facts = (
        wording.dtype_text(value),
        wording.shape_text(value),
        f"on {wording.device_text(site.device)}" * bool(site.device),
    )
    lines = [f"  {' '.join(filter(None, facts))}, {history.times[position] - history.start:,.3f} s after the start"]
    for link in links.inputs(position)[:_MOST_LISTED]:
        if link.position is None:
            lines.append(f"  Input {link.name}: not recorded")
        else:
            health = wording.health_text(history.value(link.position))
            lines.append(
                f"  Input {wording.tensor_text(history, link.position)}: {health}"
                + " (a guess, by time and value)" * link.is_guess
            )
    calls = calls_of(history.sets, site.stack)
    best = most_useful(calls)
    for call in [call for call in calls if call is best or call.owner is CodeOwner.USER][:_MOST_LISTED]:
        lines.append(
            f'  File "{call.file.path}", line {call.line}, in {call.function}' if call.file else f"  {call.text}"
        )
        lines += [f"    {text}"] if (text := source_line(call)) else []
    return lines
