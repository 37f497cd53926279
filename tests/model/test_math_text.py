import copy

import pytest

from tbdesk.model.math_text import Span, as_latex, formatted, math_problem, spans_of, words_of


@pytest.mark.parametrize(
    "text", ["val_loss", "x^2", "$5 to $10", "$5-$10", "$HOME/$USER", "cost in $", "$$", r"C:\runs\a_b", r"\$x\$", ""]
)
def test_text_without_math_keeps_its_look(text):
    assert type(formatted(text)) is str and formatted(text) == text and math_problem(text) == ""


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (r"val_loss at $\lambda_1 = 10^{-3}$", "val_loss at λ₁ = 10⁻³"),
        (r"$\mu$s", "μs"),
        (r"$\Delta \times \beta x$", "Δ × βx"),
        (r"$e^{-x^2}$", "e^(−x²)"),
        (r"$L_\text{val}$ in \$", "L_val in $"),
    ],
)
def test_the_plain_form(typed, plain):
    assert formatted(typed) == plain


def test_spans_and_latex():
    text = "<" + formatted(r"a_b $\theta_t^2\%$") + " $x$"
    assert spans_of(text)[2:5] == [Span("θ", "", True), Span("t", "_", True), Span("2", "^")]
    assert as_latex(text, str.upper) == r"<A_B $\theta _{t}^{2}\%$ $X$"
    assert spans_of(copy.deepcopy(text)) == spans_of(text)
    assert words_of(formatted("a ($x = 1$) b")) == ["a", "(x = 1)", "b"]


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        (r"$\input{x}$", r"\input is not known"),
        ("$x^$", "^ needs something after it"),
        ("$x_{a$", "has no }"),
        ("$x}$", "has no {"),
        ("$a_b_c$", "two _"),
        (r"\alpha", "dollar sign"),
        ("$" + "{" * 100 + "}" * 100 + "$", "nested at most"),
        ("$x$" + "y" * 400, "at most 400"),
    ],
)
def test_a_mistake_is_named_and_shown_as_typed(typed, problem):
    assert problem in math_problem(typed) and formatted(typed) == typed
