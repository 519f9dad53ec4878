import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError, warn
from ..evaluation.scoring import Comparison, format_scores, percentages
from ..outputs import writing
from ..ud import has_enhanced_graphs
from .options import GpuId, Pipeline, output_option


def evaluate(
    pipeline: Pipeline,
    gold: Annotated[Path, Argument(help="A treebank, as CoNLL-U or .spacy.")],
    output: Annotated[Path | None, output_option("Also write JSON here.")] = None,
    no_map: Annotated[bool, Option("--no-map", help="Switch the learned map off.")] = False,
    missing_ok: Annotated[
        bool, Option("--missing-ok", help="If there is no such treebank, say so and succeed.")
    ] = False,
    gpu_id: GpuId = -1,
) -> None:
    """Score a pipeline on a treebank's gold words. `spacy evaluate` starts from raw text."""
    from ..pipeline.components.projector import projectors_of
    from ..pipeline.doc.conversion import read_graphs
    from ..pipeline.loading import full_name, load_pipeline, parse_gold_words, parser_of

    result: dict[str, object]
    if missing_ok and not gold.exists():
        result = {"notice": f"There is no treebank for this language ({gold}), so no scores."}
        print(result["notice"], file=sys.stderr)
    else:
        if not (graphs := list(read_graphs(gold))):
            raise ClbtError(f"{gold} has no sentences.")
        nlp = load_pipeline(pipeline, gpu_id)
        if no_map and not projectors_of(nlp):
            warn(f"{full_name(nlp)} has no map to switch off.")
        for pipe in projectors_of(nlp) if no_map else ():
            if pipe.weight is not None and len(set(pipe.weight.shape)) > 1:
                raise ClbtError(f"{pipe.name} joins two widths, so it cannot be switched off.")
            nlp.disable_pipe(pipe.name)
        scores = Comparison(graphs, parse_gold_words(nlp, graphs)).scores()
        shown = ["UPOS", "UAS", "LAS", *(["ELAS", "EULAS"] if has_enhanced_graphs(graphs) else [])]
        scores = {name: scores[name] for name in shown}
        parser = parser_of(nlp)
        given = "gold words and UPOS" if parser.reads_upos else "gold words"
        print(f"{full_name(nlp)}{' without its map' * no_map} on {gold}, given {given}")
        print(format_scores(scores))
        result = {"given": given, **percentages(scores)}
        if parser.notice:
            result["notice"] = parser.notice
    if output:
        with writing(output) as out:
            print(json.dumps(result, indent=1), file=out)
