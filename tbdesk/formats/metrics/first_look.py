"""A quick test that rules out most files of a folder, before any of them is parsed or a parser is imported."""

import re

_CHECKED_SIZE = 2048
_WORDS = (
    *(b"step", b"epoch", b"iter", b"itr", b"update", b"episode", b"round", b"gen", b"batch", b"tick", b"interact"),
    *(b"loss", b"acc", b"rew", b"return", b"ppl", b"perplexity", b"auc", b"iou", b"dice", b"bleu", b"rouge", b"wer"),
    *(b"rmse", b"mae", b"mse", b"psnr", b"ssim", b"fid", b"nll", b"elbo", b"entropy", b"top", b"val", b"train"),
    *(b"fitness", b"t_start", b"__min"),
)
_CELL_WITH_A_NUMBER = re.compile(rb"""[,;\t|:\[(][ "]*-?[0-9.]|\n[ "]*-?[0-9]""")


def may_hold_metrics(data: bytes) -> bool:
    """`data` is the start of a file. A header, or a first row, of metrics has one of some common words."""
    end = data.find(b"\n", _CHECKED_SIZE)
    start = data[:end] if end > 0 else data
    is_one_long_line = len(start) > 4 * _CHECKED_SIZE
    if not (is_one_long_line or _CELL_WITH_A_NUMBER.search(data, 0, len(start) + _CHECKED_SIZE)):
        return False
    lowered = start.lower()
    return is_one_long_line or any(word in lowered for word in _WORDS)
