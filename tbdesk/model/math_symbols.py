"""The TeX commands that a label may use, and the characters that they stand for."""

import unicodedata

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega"
)
_CAPITAL_NAMES = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"


def _greek(case: str, name: str) -> str:
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")


SMALL_GREEK = {name: _greek("SMALL", name) for name in _GREEK_NAMES.split()} | {
    "epsilon": "\N{GREEK LUNATE EPSILON SYMBOL}",
    "varepsilon": "\N{GREEK SMALL LETTER EPSILON}",
    "phi": "\N{GREEK PHI SYMBOL}",
    "varphi": "\N{GREEK SMALL LETTER PHI}",
    "vartheta": "\N{GREEK THETA SYMBOL}",
}
SYMBOLS = {
    **SMALL_GREEK,
    **{name: _greek("CAPITAL", name) for name in _CAPITAL_NAMES.split()},
    "times": "×",
    "cdot": "·",
    "pm": "±",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "ne": "≠",
    "neq": "≠",
    "approx": "≈",
    "sim": "\N{TILDE OPERATOR}",
    "propto": "∝",
    "in": "∈",
    "infty": "∞",
    "partial": "∂",
    "nabla": "∇",
    "ell": "\N{SCRIPT SMALL L}",
    "sum": "∑",
    "to": "→",
    "rightarrow": "→",
    "leftarrow": "←",
    "uparrow": "↑",
    "downarrow": "↓",
    "star": "⋆",
    "dagger": "†",
    "circ": "∘",
    "ldots": "…",
    "|": "‖",
    ",": "\N{THIN SPACE}",
    " ": " ",
    **{sign: sign for sign in "_%#&{}"},
}
FUNCTIONS = ("log", "ln", "exp", "min", "max", "sin", "cos", "tanh")
ACCENTS = {"hat": "\N{COMBINING CIRCUMFLEX ACCENT}", "bar": "\N{COMBINING MACRON}", "tilde": "\N{COMBINING TILDE}"}
UPRIGHT = ("mathrm", "text")

SUPERSCRIPTS = dict(zip("0123456789+−=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱ", strict=True))
SUBSCRIPTS = dict(zip("0123456789+−=()", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎", strict=True))
