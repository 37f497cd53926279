"""How files of hyperparameters are recognised. They describe runs, but are not runs themselves."""

from functools import partial

from tbdesk.formats.interface import GetAnswers
from tbdesk.formats.run_parts import RUNS
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.formats.whole_file import WholeFileReader

RUN_CONFIG_NAMES = frozenset(("hparams.yaml", "args.yaml", "params.json"))
CHECKPOINT_CONFIG_NAMES = frozenset(("training_args.bin", "config.json"))
HYDRA_FOLDER = ".hydra"
HYDRA_FILE = "config.yaml"
_NAMES = RUN_CONFIG_NAMES | CHECKPOINT_CONFIG_NAMES | {HYDRA_FILE}
_MAX_SIZE = 4 << 20


class ConfigReader(SingleFileReader):
    """The parts are ConfigFiles. The loader gives each to the runs that it describes, which may be in other folders."""

    kind = RUNS

    def claims_name(self, name: str) -> bool:
        return name in _NAMES

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.formats.configs.parsing import parse_config

        return WholeFileReader(path, partial(parse_config, name), _MAX_SIZE)
