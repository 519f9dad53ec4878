import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import ClbtError, warn
from ..evaluation.scoring import Comparison, annotated_metrics, format_scores, percentages
from ..files import check_format_name, claiming, display_name, is_standard_output, writing
from .options import Encoding, GpuId, Pipeline, output_option


def evaluate(
    pipeline: Pipeline,
    gold: Annotated[Path, Argument(help="A treebank, as CoNLL-U or .spacy.")],
    output: Annotated[Path | None, output_option("Also write JSON here.")] = None,
    no_map: Annotated[bool, Option("--no-map", help="Switch the learned map off.")] = False,
    missing_ok: Annotated[
        bool, Option("--missing-ok", help="If there is no such treebank, say so and succeed.")
    ] = False,
    gpu_id: GpuId = -1,
    encoding: Encoding = None,
) -> None:
    """Score a pipeline on a treebank's gold words. `spacy evaluate` starts from raw text."""
    from ..pipeline.folders import pipeline_files

    with claiming(output, [gold, *pipeline_files(pipeline)]):
        check_format_name(output, "JSON", ".json", ".jsonl")
        result: dict[str, object]
        if missing_ok and not gold.exists():
            result = {"notice": f"There is no treebank for this language ({gold}), so no scores."}
            print(result["notice"], file=sys.stderr)
        else:
            result, table = _score(pipeline, gold, encoding, no_map, gpu_id)
            # JSON that goes to standard output must be all that its reader gets.
            print(table, file=sys.stderr if output and is_standard_output(output) else sys.stdout)
        if output:
            with writing(output) as out:
                print(json.dumps(result, indent=1), file=out)


def _score(
    pipeline: str, gold: Path, encoding: str | None, no_map: bool, gpu_id: int
) -> tuple[dict[str, object], str]:
    """The scores for JSON, and as a table."""
    from ..pipeline.components.projector import projectors_of
    from ..pipeline.doc.conversion import read_graphs
    from ..pipeline.loading import full_name, parse_gold_words, parser_of
    from ..pipeline.shipped.loading import load_pipeline

    if not (graphs := list(read_graphs(gold, encoding))):
        raise ClbtError(f"{display_name(gold)} has no sentences.")
    nlp = load_pipeline(pipeline, gpu_id)
    if no_map and not projectors_of(nlp):
        warn(f"{full_name(nlp)} has no map to switch off.")
    for pipe in projectors_of(nlp) if no_map else ():
        if pipe.weight is not None and len(set(pipe.weight.shape)) > 1:
            raise ClbtError(f"{pipe.name} joins two widths, so it cannot be switched off.")
        nlp.disable_pipe(pipe.name)
    scores = Comparison(graphs, parse_gold_words(nlp, graphs)).scores()
    scores = {name: scores[name] for name in annotated_metrics(graphs)}
    parser = parser_of(nlp)
    given = "gold words and UPOS" if parser.reads_upos else "gold words"
    title = f"{full_name(nlp)}{' without its map' * no_map} on {gold}, given {given}"
    notice = {"notice": parser.notice} if parser.notice else {}
    return {"given": given, **percentages(scores), **notice}, f"{title}\n{format_scores(scores)}"
