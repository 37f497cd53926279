"""The projector's list of embeddings. They are only counted, so that Sources can say that they are there."""

from tbdesk.formats.events.format import EVENTS
from tbdesk.formats.whole_file import WholeFileReader
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.model.run import Embeddings


def _count(path: str, data: bytes, problems: list[Problem]) -> Pausable[Embeddings]:
    yield
    return Embeddings(data.count(b"embeddings {"))


PROJECTOR = EVENTS._replace(
    description="",
    claims_name="projector_config.pbtxt".__eq__,
    claims_content=lambda head: False,
    reader=lambda path, name, get_answers: WholeFileReader(path, _count),
    part_of=EVENTS,
)
