from typing import Annotated, Any

from typer import Argument, Option

_METRICS = ("UPOS", "UFeats", "Lemmas", "LAS", "ELAS")


def languages(
    codes: Annotated[list[str] | None, Argument(help="Default: all that it learned.")] = None,
    size: Annotated[str, Option(help="Whose scores: base or small.")] = "base",
) -> None:
    """List languages, with what the shipped parser learned each from, and its scores."""
    from ..pipeline.shipped.loading import checked_code
    from ..pretrained.weights import shipped_weights
    from ..segment.languages import language_name

    weights = shipped_weights(size)
    rows = [["Code", "Language", "Learned from", *_METRICS]]
    for code in list(map(checked_code, codes)) if codes else weights.languages:
        scores = weights.scores.get(lang := code.partition("_")[0], {})
        figures = (_figure(scores, name) for name in _METRICS)
        rows.append([code, language_name(code), weights.data_of(lang), *figures])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(
        "\nScores are on the gold words of test sets. A ~ marks an estimate, where there is none.\n"
        "Any other language code works too, as far as the language is like one of these."
    )


def _figure(scores: dict[str, Any], name: str) -> str:
    if name in scores:
        return f"{scores[name]:.1f}"
    return f"~{estimate:.0f}" if (estimate := scores.get(f"estimated {name}")) else ""
