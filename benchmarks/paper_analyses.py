"""The CLBT paper's analyses. They need the `benchmarks` extra, and the paper's English parsers."""

from pathlib import Path

import matplotlib.pyplot as plt
import torch
import typer
from sklearn.manifold import TSNE

from spacy_clbt.transfer import MapKind
from spacy_clbt.transfer.maps.fitting import fit_map

from .data import treebank
from .paper_setting import attachment_scores, linked_ntrex, pipeline

PICTURES = Path("docs/pictures")
app = typer.Typer()


def save(figure: plt.Figure, name: str) -> None:  # type: ignore[name-defined]
    PICTURES.mkdir(parents=True, exist_ok=True)
    figure.savefig(PICTURES / name, dpi=110, bbox_inches="tight")


@app.command()
def sizes(languages: str = "de,es,fi,ro,sk") -> None:
    """LAS with the SVD map against the number of parallel sentences."""
    counts = [25, 50, 100, 250, 500, 1000, 1997]
    figure, axes = plt.subplots(figsize=(7, 4))
    for lang in languages.split(","):
        gold = treebank(lang, "2.2", "test")
        vectors = pipeline("mbert").encode(gold)
        # The links come from the whole text, so that only the map's data varies.
        pairs = [pair for batch in linked_ntrex(lang) for pair in batch]
        maps = (fit_map([pairs[:count]], MapKind.svd)[0] for count in counts)
        parses = (pipeline("bert").parse(gold, vectors, weight) for weight in maps)
        las = [attachment_scores(gold, parse)["LAS"] for parse in parses]
        print(lang, dict(zip(counts, las, strict=True)))
        axes.plot(counts, las, marker="o", label=lang)
    axes.set(xscale="log", xlabel="Parallel sentences", ylabel="LAS")
    axes.set_xticks(counts, map(str, counts))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    save(figure, "parallel-sentences.png")


@app.command()
def tsne(lang: str = "es", words: str = "party:partido,police:policía,world:mundo") -> None:
    """Words and their translations before and after a map that has seen none of them."""
    translations = [entry.split(":") for entry in words.split(",")]
    shown = {word for pair in translations for word in pair}
    pairs = [pair for batch in linked_ntrex(lang) for pair in batch]
    unseen = [p for p in pairs if shown.isdisjoint(map(str.lower, p.pair.source + p.pair.target))]
    weight, _ = fit_map([unseen[i : i + 256] for i in range(0, len(unseen), 256)], MapKind.gd)

    def occurrences(word: str, side: int) -> torch.Tensor:
        rows = ((p.pair[side], (p.source, p.target)[side]) for p in pairs)
        return torch.stack(
            [v for ws, vs in rows for w, v in zip(ws, vs, strict=True) if w.lower() == word]
        ).cpu()

    groups = [
        (w, side, occurrences(w, side)) for pair in translations for side, w in enumerate(pair)
    ]
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.5))
    for axes, mapped in zip(panels, (False, True), strict=True):
        vectors = [rows @ weight.T if side and mapped else rows for _, side, rows in groups]
        points = TSNE(metric="cosine", random_state=0).fit_transform(torch.cat(vectors).numpy())
        for i, part in enumerate(torch.from_numpy(points).split(list(map(len, vectors)))):
            word, side, _ = groups[i]
            axes.scatter(
                *part.T, s=22, color=f"C{i // 2}", marker="ox"[side], alpha=0.7, label=word
            )
        axes.set(title="After the map" if mapped else "Before the map", xticks=[], yticks=[])
    panels[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    save(figure, "tsne.png")


@app.command()
def xlmr(languages: str = "en,de,fr,es,bg") -> None:
    """Frozen XLM-R with no map, which stands in for the paper's XLM."""
    for lang in languages.split(","):
        gold = treebank(lang, "2.2", "test")
        parse = pipeline("xlmr").parse(gold, pipeline("xlmr").encode(gold))
        print(lang, attachment_scores(gold, parse))


if __name__ == "__main__":
    app()
