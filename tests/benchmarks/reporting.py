"""Prints each figure beside its target, and keeps the list of misses."""

misses = []


def report(what, value, unit, at_least=None, at_most=None, detail=""):
    missed = (at_least is not None and value < at_least) or (at_most is not None and value > at_most)
    target = ""
    if at_least is not None:
        target = f">= {at_least}"
    elif at_most is not None:
        target = f"<= {at_most}"
    if missed:
        misses.append(what)
    verdict = "MISSED" if missed else ""
    print(f"{what:52}{value:8.1f} {unit:3}{target:>8} {verdict:6} {detail}", flush=True)


def report_stalls(name, results, limit=50):
    for action, (stall, answer) in results.items():
        report(
            f"longest stall, {name}: {action}", stall, "ms", at_most=limit, detail=f"all drawn after {answer:.0f} ms"
        )
