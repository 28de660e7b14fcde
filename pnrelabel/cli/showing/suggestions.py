"""Show suggestions to people."""

from pnrelabel.cli.showing.results import Blocks
from pnrelabel.output import STDOUT
from pnrelabel.tables import Result


def written(result: Result) -> Blocks:
    if result["out"] != STDOUT:
        yield f"Wrote {result['out']}: {result['rows']:,} suggestions for {result['read']:,} articles"


def suggested(result: Result) -> Blocks:
    for article in result["articles"]:
        if article["pmid"]:
            yield f"PMID {article['pmid']}: {article['title']}"
        for one in article["suggestions"]:
            mark, concept = "*" if one["would_label"] else " ", f"{one['concept']} ({one['concept_ui']})"
            sentence = "(the title)" if one["sentence"] == article["title"] else f'"{one["sentence"]}"'
            yield f"{mark} {one['probability']:.2f} {concept}, in {one['descriptor']}"
            yield f"       {one['reason']}\n       {sentence}"
        yield "" if article["suggestions"] else "No concept is suggested.\n"
    yield f"A run would give the labels marked * [model {result['model']}, MeSH {result['mesh_year']}]"
