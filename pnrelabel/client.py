"""The Python API. Every command is a thin front on one of the Client's methods, and each of those on a plain module."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, Unpack

from pnrelabel import export, model_files, output, sample, scoring
from pnrelabel.db.connection import schema
from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.sql import Json
from pnrelabel.db.work import runs
from pnrelabel.db.work.ledger import QUEUES
from pnrelabel.ingest.kinds import Kind
from pnrelabel.job import Job
from pnrelabel.labels import choosing, diff, own, reasons, review
from pnrelabel.models.errors import UsageError
from pnrelabel.models.sources import Base
from pnrelabel.running import inputs, managing, requests, schedule, services, views
from pnrelabel.running.inputs import Articles, Names, Paths, Where
from pnrelabel.running.method import Changes, Method
from pnrelabel.running.session import Session
from pnrelabel.tables import Progress
from pnrelabel.workers.settings import read_settings
from pnrelabel.workers.store import Store

HOUR = 3600.0


class Client:
    """Use it in a `with` block. Keywords replace the environment's settings: `Client(home="...")`.

    A method that enqueues a run waits for it, raises JobError if it fails, and returns its Job.
    With `detach=True` it returns at once, and the workers do the rest.
    """

    def __init__(self, on_progress: Callable[[Progress], None] | None = None, **settings: Any) -> None:
        self.settings = read_settings(**settings)
        self._session = Session(self.settings, on_progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. A private one stops with its last user."""
        self._session.close()

    @property
    def _store(self) -> Store:
        return self._session.store

    # Starting runs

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
        fresh: bool = False,
        detach: bool = False,
        **method: Unpack[Method],
    ) -> Job:
        """Ingest, train unless a model is given, relabel and evaluate. Writes labels.tsv and report.html in `out`.

        With too few citations to train on, it uses the starter model. With None for `mesh`, it takes the newest loaded
        year. Run again with a few more citations, it keeps its model and labels only those, unless `fresh` is set.
        """
        files: dict[Kind, Paths] = {"mesh": mesh or (), "medline": medline, "umls": umls, "semmeddb": semmeddb}
        request = requests.run(self._session, method, files, concepts, descriptors, fresh)
        output.make_folder(Path(out))
        job = self._session.start("run", request, detach)
        if not detach:
            self.export(Path(out, "labels.tsv"), run=job.id)
            self.report(Path(out, "report.html"), run=job.id)
        return job

    def demo(self, out: Where) -> Json:
        """`run` on the invented sample, in a temporary store. Returns the run's result."""
        own = self.settings.model_dump() | {"database_url": None, "broker_url": None, "processes": 1}
        with (
            TemporaryDirectory(prefix="pnrelabel-") as home,
            type(self)(self._session.on_progress, **own | {"home": home}) as demo,
        ):
            result = demo.run(sample.MESH, sample.CITATIONS, out, changes=sample.CHANGES).result()
            demo.report(Path(out, "report.html"), notice=sample.NOTICE)
        return result | {"notice": sample.NOTICE}

    def ingest(self, kind: Kind, paths: Paths, *, detach: bool = False) -> Job:
        """Load files, folders or URLs. For MeSH, a year is short for its URL at the source."""
        return self._session.start("ingest", requests.ingest(self._session, kind, paths), detach)

    def dataset(
        self,
        *,
        recipe: str = "default",
        changes: Changes = None,
        exclude: Names | None = None,
        mesh_year: int | None = None,
        detach: bool = False,
    ) -> Job:
        """Choose training labels, build their pairs, and train the screen. If none is left, `problem` says why."""
        request = requests.training(self._session, recipe, changes, exclude, mesh_year)
        return self._session.start("dataset", request, detach)

    def train(
        self,
        *,
        recipe: str = "default",
        changes: Changes = None,
        exclude: Names | None = None,
        name: str | None = None,
        mesh_year: int | None = None,
        detach: bool = False,
    ) -> Job:
        """Build the dataset, fine-tune and calibrate. The model becomes the one used by default."""
        request = requests.training(self._session, recipe, changes, exclude, mesh_year, name)
        return self._session.start("train", request, detach)

    def relabel(
        self,
        *,
        concepts: Names | None = None,
        descriptors: Sequence[str] = (),
        base: Base = "co",
        mesh_year: int | None = None,
        fresh: bool = False,
        detach: bool = False,
        **method: Unpack[Method],
    ) -> Job:
        """Label the corpus and publish the labels: by default, of every subordinate concept, with the default model.

        A store that has no model uses the starter.
        Where an earlier run had the same MeSH, model and settings, only new and revised articles are labelled,
        unless `fresh` is set.
        """
        request = requests.relabel(self._session, method, concepts, descriptors, base, mesh_year, fresh)
        return self._session.start("relabel", request, detach)

    def backfill(
        self,
        descriptors: Sequence[str] = (),
        *,
        year: int | None = None,
        mesh_year: int | None = None,
        fresh: bool = False,
        detach: bool = False,
        **method: Unpack[Method],
    ) -> Job:
        """Give descriptors to the articles that are older than they are, and publish those labels.

        `year` stands for all the descriptors that are new in it. Later runs on all concepts keep them up to date.
        """
        request = requests.backfill(self._session, method, descriptors, year, mesh_year, fresh)
        return self._session.start("relabel", request, detach)

    def estimate(
        self,
        *,
        concepts: Names | None = None,
        descriptors: Sequence[str] = (),
        base: Base = "co",
        mesh_year: int | None = None,
        fresh: bool = False,
        **method: Unpack[Method],
    ) -> Json:
        """The pairs, time and disk that `relabel` would take with the same arguments. Nothing is labelled."""
        from pnrelabel.workers.estimate import estimate

        request = requests.relabel(self._session, method, concepts, descriptors, base, mesh_year, fresh)
        return dict(estimate(self._store, request))

    def evaluate(
        self,
        *,
        labels: Names | None = None,
        split_year: int | None = None,
        promoted: Iterable[int] = (),
        retrobm: Where | None = None,
        bases: Sequence[Base] = (),
        mesh_year: int | None = None,
        detach: bool = False,
        **method: Unpack[Method],
    ) -> Job:
        """Measure CO and `bases`, with and without relabelling.

        The test is the model's held-out descriptors, or one of: the leaf descriptors in `labels`;
        the concepts promoted between the MeSH years in `promoted`; the generator's files in the folder `retrobm`.
        """
        request = requests.evaluate(self._session, method, labels, split_year, promoted, retrobm, bases, mesh_year)
        return self._session.start("evaluate", request, detach)

    def poll(self, *, every: float = HOUR, detach: bool = False, **method: Unpack[Method]) -> Job | None:
        """Look at the source once, and load and label what is new. None if there is nothing to do.

        It uses the default model, and trains one if there is none. `every` tells the alerts when to expect
        the next look, in seconds.
        """
        return schedule.poll(self._session, method, every, detach)

    def scheduler(self, *, every: float = HOUR, **method: Unpack[Method]) -> None:
        """Poll now and then every `every` seconds, until the process is stopped. Without a broker it does the work."""
        schedule.keep_polling(self._session, method, every)

    def skip(self, name: str, *, undo: bool = False) -> None:
        """Let the scheduler pass over one of the source's files that is missing or stays corrupt."""
        schedule.skip(self._session, name, undo)

    # Managing runs

    def status(self) -> Json:
        """What the store holds, and how far the unfinished runs are."""
        return self._store.transact(views.status)

    def mesh_years(self) -> list[int]:
        """The loaded years of MeSH."""
        return list(self._store.transact(vocabularies.by_year))

    def runs(self, *, limit: int = 20) -> list[Json]:
        """Every unfinished run and the latest ones, the newest first."""
        with self._store.begin() as db:
            return views.recent_runs(db, limit)

    def show_run(self, run: int) -> Json:
        """A run's MeSH year, sources, model and settings, its stages, and the items that were set aside."""
        with self._store.begin() as db:
            return views.record(db, run)

    def job(self, run: int) -> Job:
        """The handle of an earlier run."""
        with self._store.begin() as db:
            return Job(self._store, runs.get(db, run).id, self._session.broker)

    def retry(self, run: int, *, detach: bool = False) -> Job:
        """Go on with a failed or cancelled run. Its finished items stay finished."""
        return managing.retry(self._session, run, detach)

    def publish(self, run: int) -> None:
        """Make a run's labels the visible ones: those of a run that was held back, or of an earlier one."""
        with self._store.begin() as db:
            managing.publish(db, run)

    def rollback(self, run: int | None = None) -> int:
        """Take a run's labels back, by default the last published run's, and return its number.

        The labels from before it are visible again. The run is held back, and can be published again.
        """
        with self._store.begin() as db:
            return managing.roll_back(db, run)

    def prune(self, *, keep: int = 10) -> list[int]:
        """Delete old runs and what only they needed, and return their numbers.

        The last `keep` stay, and so do those that are unfinished, visible, or needed to roll back to one that stays.
        """
        return managing.prune(self._session, keep)

    # Models

    def models(self) -> list[Json]:
        """The trained models. `default` marks the one that is used when none is named, which comes first."""
        return self._store.transact(views.models)

    def score(self, pairs: Where | Iterable[tuple[str, str]], *, model: str | None = None) -> Iterator[float]:
        """The encoder's probability for each pair of a label and a text, in order.

        `pairs` is a table with the columns `label` and `text`, or the pairs themselves. `model` is a trained model,
        by default the store's, or else a folder or a Hugging Face name of any cross-encoder with one output.
        """
        return scoring.probabilities(self._session, model, pairs)

    def import_model(self, folder: Where, *, name: str | None = None) -> str:
        """Check an exported model, add it to the store as the default, and return its name."""
        return model_files.import_model(self._store, Path(folder), name).name

    def use_model(self, name: str) -> None:
        """Make a model the default: the one that runs and the scheduler use when they are given none."""
        model_files.use_model(self._store, name)

    def delete_model(self, name: str) -> None:
        """Remove a model, with its files and its stored scores. Published labels stay."""
        model_files.delete_model(self._store, name)

    def export_model(self, name: str, folder: Where) -> None:
        """Write a model as a transformers folder with pnrelabel's files beside the weights."""
        model_files.export_model(self._store, name, Path(folder))

    # Own concepts and synonyms

    def concepts(self, *, out: Where | None = None) -> list[Json]:
        """Your own concepts, and your additions to MeSH's. `out` gets them as a sheet, to edit and ingest again."""
        with self._store.begin() as db:
            return own.listed(db, Path(out) if out else None)

    def remove_concept(self, concept: str) -> Json:
        """Remove an own concept, which hides its labels at once, or your additions to a concept of MeSH."""
        with self._store.begin() as db:
            return own.remove(self._store, db, concept)

    # Using the labels

    def export(
        self,
        out: Where,
        *,
        run: int | None = None,
        format: str | None = None,
        concepts: Names | None = None,
        descriptors: Sequence[str] = (),
        sources: Sequence[str] = (),
        min_score: float | None = None,
        articles: Articles = None,
        extras: Sequence[str] = (),
    ) -> int:
        """Write the published labels, or one run's. Returns the number of records.

        `out` is a file, whose suffix gives the format and may be followed by .gz, or "-" for stdout.
        `concepts` is one id, a list of ids or names, or the path of a file that lists them.
        `articles` is a file of citations, such as a saved search, or a list of PMIDs.
        `extras` adds columns: title, year, run_id, mesh_year or model.
        """
        planned = export.plan(Path(out), format, [extras] if isinstance(extras, str) else extras)
        with self._store.begin() as db:
            wanted = choosing.label_filter(self._store, db, run, concepts, descriptors, sources, min_score, articles)
            return export.write(db, planned, wanted)

    def show_article(self, pmid: int) -> Json:
        """A citation, its published labels with their reasons, and the concepts of its headings that it lacks."""
        with self._store.begin() as db:
            return reasons.article(db, pmid)

    def show_concept(self, concept: str, *, limit: int = 10, articles: Articles = None) -> Json:
        """A concept, by id, name or term, with its precision and up to `limit` of its articles from each source.

        `articles` keeps only those of a file of citations, such as a saved search, or of a list of PMIDs.
        """
        with self._store.begin() as db:
            return reasons.concept(db, choosing.find_concept(self._store, db, concept), limit, inputs.pmids(articles))

    def suggest(
        self,
        texts: str | Path | Iterable[str],
        *,
        limit: int = 10,
        min_score: float = 0,
        model: str | None = None,
        mesh_year: int | None = None,
        out: Where | None = None,
    ) -> Json:
        """Ranked concepts, with probabilities and reasons, for each of the `articles`. Nothing is stored.

        A `str` is always a text, and never a file's name. A `Path` is a file with one text, or with citations.
        `out` gets the suggestions as a table instead. The first call loads MeSH and the model, which takes seconds.
        """
        from pnrelabel.suggesting.answers import suggest

        return suggest(self._session, texts, limit, min_score, model, mesh_year, Path(out) if out else None)

    def review(self, concept: str) -> Json:
        """A concept's decisions; its precision with a 95% interval, by source and over all; and its `completeness`."""
        with self._store.begin() as db:
            return review.standing(self._store, db, choosing.find_concept(self._store, db, concept).concept_ui)

    def review_sheet(
        self,
        concept: str,
        out: Where,
        *,
        size: int = 50,
        sources: Sequence[str] = (),
        seed: int = 0,
        unsure: bool = False,
    ) -> int:
        """Write a random sample of a concept's unreviewed labels as CSV or TSV. Returns the number of rows.

        With `unsure`, it has the articles on which a decision helps most, whether they have the label or not.
        """
        if unsure and (sources or seed):
            raise UsageError("--source and --seed choose a random sample, which --unsure does not draw")
        with self._store.begin() as db:
            concept_ui = choosing.find_concept(self._store, db, concept).concept_ui
            if unsure:
                return review.write_unsure_sheet(self._store, db, Path(out), concept_ui, size)
            return review.write_sheet(db, Path(out), concept_ui, choosing.checked_sources(sources), size, seed)

    def review_load(self, sheet: Where) -> Json:
        """Store all of a sheet's decisions, or none. Returns their counts, and `review` of each concept."""
        with self._store.begin() as db:
            loaded = review.load_sheet(self._store, db, Path(sheet))
        with self._store.begin() as db:
            return review.with_completeness(self._store, db, loaded)

    def review_withdraw(self, concept: str, pmids: Sequence[int]) -> Json:
        """Forget decisions, so that the method decides those articles again. Returns `review` of the concept."""
        with self._store.begin() as db:
            review.withdraw(db, choosing.find_concept(self._store, db, concept).concept_ui, pmids)
        return self.review(concept)

    def evaluation(self, run: int) -> Json:
        """The measures that are stored with a run."""
        with self._store.begin() as db:
            return views.evaluation(db, run)

    def evaluation_pairs(self, run: int, out: Where) -> int:
        """Write every pair of a run's test, with gold, verdicts, score and text. Returns the number of pairs.

        The suffix of `out` gives the format: .tsv, .csv, .jsonl or .parquet.
        """
        from pnrelabel.measuring import pairs

        with self._store.begin() as db:
            return pairs.write(db, run, Path(out))

    def evaluate_gold(
        self, gold: Where, *, run: int | None = None, articles: Articles = None, pairs: Where | None = None
    ) -> Json:
        """Measure the published labels, or one run's, as they were before review, against your own answers.

        `gold` is a sheet of concepts and PMIDs, with or without answers, or "reviews" for the stored decisions.
        `articles` limits what is judged, and `pairs` is a file for the judged pairs. Nothing is stored.
        """
        from pnrelabel.measuring.gold import evaluate

        with self._store.begin() as db:
            return evaluate(self._store, db, gold, run, articles, pairs)

    def report(self, out: Where, *, run: int | None = None, notice: str = "") -> None:
        """Write a run's report as one HTML file: by default, the last published run's. `notice` stands at its top."""
        from pnrelabel.report import write_report

        with self._store.begin() as db:
            write_report(db, Path(out), run, notice)

    def diff(self, *runs: int, out: Where | None = None) -> Json:
        """Compare the labels of two runs, the old one first. `out` gets the differing pairs, in its suffix's format.

        One run is compared with what was published when it ended. By default it is the last published run.
        """
        with self._store.begin() as db:
            return diff.of_runs(db, runs, Path(out) if out else None)

    def diff_mesh(self, old: int, new: int, *, out: Where | None = None) -> Json:
        """The change list between two loaded years of MeSH. `out` gets it in the format of its suffix."""
        with self._store.begin() as db:
            return diff.of_mesh(db, old, new, Path(out) if out else None)

    # Services

    def worker(self, *, queues: Sequence[str] = QUEUES, concurrency: int | None = None) -> None:
        """Run items until the process is told to stop. A worker on the `gpu` queue takes one at a time."""
        services.work(self._session, queues, concurrency)

    def serve_metrics(self) -> int:
        """Serve the installation's Prometheus gauges until the client is closed, and return the port."""
        return services.serve_metrics(self._session)

    def migrate(self) -> str:
        """Create the schema or bring it up to date, as any first use does, and return its revision."""
        with self._store.begin() as db:
            return str(schema(db)[0])

    def doctor(self) -> Json:
        """Check the set-up, and change nothing. `ok` is false if one of the `checks` has failed."""
        from pnrelabel.running.doctor import examine

        return examine(self.settings)
