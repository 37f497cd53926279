"""Files of hyperparameters. They describe runs, and are none themselves."""

from functools import partial

from tbdesk.formats.events.format import EVENTS
from tbdesk.formats.interface import FileReader, GetAnswers
from tbdesk.formats.whole_file import WholeFileReader

BESIDE_A_RUN = frozenset(("hparams.yaml", "args.yaml", "params.json"))
IN_A_CHECKPOINT = frozenset(("training_args.bin", "config.json"))
HYDRA_FOLDER, HYDRA_FILE = ".hydra", "config.yaml"
_NAMES = BESIDE_A_RUN | IN_A_CHECKPOINT | {HYDRA_FILE}
_LARGEST = 4 << 20


def _reader(path: str, name: str, get_answers: GetAnswers) -> FileReader:
    from tbdesk.formats.configs.parsing import parse_config

    return WholeFileReader(path, partial(parse_config, name), _LARGEST)


CONFIGS = EVENTS._replace(
    description="", claims_name=_NAMES.__contains__, claims_content=lambda head: False, reader=_reader, part_of=EVENTS
)
