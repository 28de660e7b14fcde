"""The whole job in one call."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pnrelabel import inputs, sample
from pnrelabel.client.exports import Exports
from pnrelabel.client.jobs import Changes, Jobs, chosen
from pnrelabel.client.reports import Reports
from pnrelabel.inputs import Kind, Names, Paths, Where
from pnrelabel.job import Job
from pnrelabel.models.errors import UsageError


class MainJob(Jobs, Exports, Reports):
    def run(
        self,
        mesh: Where | int | None,
        medline: Paths,
        out: Where,
        *,
        umls: Paths = (),
        semmeddb: Paths = (),
        concepts: Names | None = None,
        descriptors: Sequence[str] = (),
        model: str | None = None,
        weak_only: bool = False,
        recipe: str | None = None,
        changes: Changes = None,
        fresh: bool = False,
        detach: bool = False,
    ) -> Job:
        """Ingest, train unless a model is given, relabel and evaluate. Writes labels.tsv and report.html in `out`.

        With None for `mesh`, it takes the newest loaded year.
        Run again with a few more citations, it keeps its model and labels only those, unless `fresh` is set.
        """
        given: dict[Kind, Paths] = {"mesh": mesh or (), "medline": medline, "umls": umls, "semmeddb": semmeddb}
        sources = [one for kind, paths in given.items() for one in inputs.sources(kind, paths, self.settings.source)]
        if len(vocabularies := [source.path.name for source in sources if source.kind == "mesh"]) > 1:
            raise UsageError(f"there are several MeSH files ({', '.join(vocabularies)}); name one")
        if model or weak_only:
            method = self._method(model, weak_only, recipe, changes)
        else:
            method = self._training(recipe or "default", changes, None)
        try:
            Path(out).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot make the folder {out}: {error.strerror}") from None
        job = self._submit("run", detach, sources=sources, fresh=fresh, **chosen(concepts, descriptors), **method)
        if not detach:
            self.export(Path(out, "labels.tsv"), run=job.id)
            self.report(Path(out, "report.html"), run=job.id)
        return job

    def demo(self, out: Where) -> dict[str, Any]:
        """`run` on the invented sample, in a temporary store. Returns the run's result."""
        own = self.settings.model_dump() | {"database_url": None, "broker_url": None, "processes": 1}
        with (
            TemporaryDirectory(prefix="pnrelabel-") as home,
            type(self)(self._on_progress, **own | {"home": home}) as demo,
        ):
            result = demo.run(sample.MESH, sample.CITATIONS, out, changes=sample.CHANGES).result()
            demo.report(Path(out, "report.html"), notice=sample.NOTICE)
        return result | {"notice": sample.NOTICE}
