"""What surrounds the parts of a report: the header, the list of runs, and the last section."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from tbdesk.console.reporting import ReportLine
from tbdesk.model.pacing import paced
from tbdesk.model.problem import Note, Problem
from tbdesk.report.elements import ElementWriter, add
from tbdesk.report.paths import PathRemover

MAX_MESSAGES = 100
MAX_LINES = 5000
_MAX_MESSAGE_LENGTH = 600


def page_frame(
    writer: ElementWriter, title: str, sections: Sequence[tuple[str, Element]], lines: Mapping[str, ReportLine]
) -> Element:
    """Each section comes with the name of its link. Sections of the same name share one."""
    root = Element("div", {"class": "page"})
    header = add(root, "header")
    writer.label(header, "h1", "", title)
    links = add(header, "nav", aria_label="Parts of the report")
    add(header, "button", "theme", "Dark", type="button", aria_label="Switch between light and dark")
    if lines:
        _add_lines(writer, add(root, "aside"), lines)
    main = add(root, "main")
    add(main, "noscript", "", "The charts need JavaScript. Save this file, and open it in a browser.")
    linked = set()
    for number, (name, section) in enumerate(sections):
        section.set("id", f"part-{number}")
        main.append(section)
        if name not in linked:
            writer.label(links, "a", "", name, href=f"#part-{number}")
            linked.add(name)
    return root


def _add_lines(writer: ElementWriter, side: Element, lines: Mapping[str, ReportLine]) -> None:
    noun = "groups" if any(line.is_group for line in lines.values()) else "runs"
    details = add(side, "details", open="")
    add(add(details, "summary", "", noun.capitalize()), "span", "count")
    controls = add(details, "div", "controls")
    add(controls, "input", type="search", placeholder=f"Filter {noun}", aria_label=f"Filter {noun}", autocomplete="off")
    add(controls, "button", "", "All", type="button", data_shows="true", aria_label=f"Show the listed {noun}")
    add(controls, "button", "", "None", type="button", data_shows="false", aria_label=f"Hide the listed {noun}")
    entries = add(details, "ul")
    for key, line in paced(list(lines.items())[:MAX_LINES]):
        writer.line(entries, key, line)


def about_section(
    writer: ElementWriter,
    paths: PathRemover,
    remarks: Sequence[str],
    problems: Sequence[Problem],
    notes: Sequence[Note],
) -> Element:
    section = Element("section")
    add(section, "h2", "", "About this report")
    card = add(section, "ul", "card remarks")
    for remark in remarks:
        writer.label(card, "li", "", remark)
    for heading, messages in (("Problems in the logs", problems), ("Assumptions in reading the logs", notes)):
        if messages:
            add(add(section, "h3", "", heading), "span", "count", f"{len(messages):,}")
            card = add(section, "ul", "card remarks")
            for message in messages[:MAX_MESSAGES]:
                add(card, "li", "", paths.clean_message(str(message))[:_MAX_MESSAGE_LENGTH])
            if len(messages) > MAX_MESSAGES:
                add(card, "li", "", f"There are {len(messages) - MAX_MESSAGES:,} more.")
    return section
