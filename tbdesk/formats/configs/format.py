"""Files of hyperparameters. They describe runs, and are none themselves."""

from functools import partial

from tbdesk.formats.interface import GetAnswers
from tbdesk.formats.run_parts import RUNS
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.formats.whole_file import WholeFileReader

BESIDE_A_RUN = frozenset(("hparams.yaml", "args.yaml", "params.json"))
IN_A_CHECKPOINT = frozenset(("training_args.bin", "config.json"))
HYDRA_FOLDER, HYDRA_FILE = ".hydra", "config.yaml"
_NAMES = BESIDE_A_RUN | IN_A_CHECKPOINT | {HYDRA_FILE}
_MAX_SIZE = 4 << 20


class ConfigReader(SingleFileReader):
    """Its parts are ConfigFiles. The loader hands each to the runs that it describes, in whichever folder."""

    kind = RUNS

    def claims_name(self, name: str) -> bool:
        return name in _NAMES

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.formats.configs.parsing import parse_config

        return WholeFileReader(path, partial(parse_config, name), _MAX_SIZE)
