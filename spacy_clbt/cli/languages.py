from typing import Annotated

from typer import Argument, Option

_METRICS = ("UPOS", "UFeats", "Lemmas", "LAS", "ELAS")


def languages(
    codes: Annotated[list[str] | None, Argument(help="Default: all that are listed.")] = None,
    size: Annotated[str, Option(help="Whose scores: base or small.")] = "base",
) -> None:
    """List languages, with what the shipped parser knows of each and its scores."""
    from ..core.base_model import base_model, encoder_knows
    from ..pipeline.shipped.loading import checked_code
    from ..pretrained.weights import shipped_weights
    from ..segment.languages import language_name

    weights = shipped_weights(size)
    sources = weights.manifest["languages"]
    listed = sorted({*sources, *weights.scores, *base_model()["languages"].split()})
    rows = [["Code", "Language", "Treebank", "Encoder", *_METRICS]]
    for code in list(map(checked_code, codes)) if codes else listed:
        scores = weights.scores.get(lang := code.partition("_")[0], {})
        knows = ("yes" if fact else "no" for fact in (lang in sources, encoder_knows(lang)))
        figures = (f"{scores[name]:.1f}" if name in scores else "" for name in _METRICS)
        rows.append([code, language_name(code), *knows, *figures])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(
        "\nTreebank: the parser learned from one. Encoder: XLM-R was trained on the language.\n"
        "Scores are on the gold words of UD test sets. Any other language code works too, poorly."
    )
