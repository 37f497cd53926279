"""The names of a dump's files."""

import re

SUFFIX_OF = {
    "debug_metadata": "metadata",
    "source_file": "source_files",
    "stack_frame_with_id": "stack_frames",
    "graph_op_creation": "graphs",
    "debugged_graph": "graphs",
    "debugged_device": "graphs",
    "execution": "execution",
    "graph_execution_trace": "graph_execution_traces",
}
"""The suffix of the file that each kind of event is written to."""
SUFFIXES = tuple(dict.fromkeys(SUFFIX_OF.values()))
NAME = re.compile(rf"(?P<prefix>tfdbg_events\.(?:[0-9]+\.)?(?P<host>.*))\.(?P<suffix>{'|'.join(SUFFIXES)})")
