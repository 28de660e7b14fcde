"""What a user can see of a store. It uses only the documented API, so the release and today's code can both run it."""

import hashlib
import json
from pathlib import Path
from tempfile import TemporaryDirectory

CONCEPT = "Alzheimer Disease, Early Onset"
PAIRS = [(CONCEPT, "Onset was before the age of fifty."), ("Tylenol", "Fever fell in the children.")]


def export(client, run=None):
    with TemporaryDirectory() as folder:
        client.export(out := Path(folder, "labels.jsonl"), run=run, extras=["mesh_year", "model"])
        return [json.loads(line) for line in out.read_text().splitlines()]


def model_files(client, name):
    with TemporaryDirectory() as folder:
        client.export_model(name, folder)
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def everything(client):
    runs = client.runs(limit=100)
    ended = [run["id"] for run in runs if run["state"] != "running"]
    labelled = [run["id"] for run in runs if run["state"] in ("done", "held") and run["kind"] in ("run", "relabel")]
    status, concept = client.status(), client.show_concept(CONCEPT, limit=100)
    found = {
        "status": {key: status[key] for key in ("articles", "mesh_years", "files", "models", "labels")},
        "runs": [[run[key] for key in ("id", "kind", "state", "published", "mesh_year", "model")] for run in runs],
        "records": [client.show_run(run) for run in ended],
        "results": [client.job(run).result() for run in ended],
        "export": export(client),
        "exports": {run: export(client, run) for run in labelled},
        "diffs": [client.diff(run) for run in labelled[:-1]],
        "concept": concept,
        "articles": [client.show_article(row["pmid"]) for row in concept["articles"]],
        "review": client.review(CONCEPT),
        "models": client.models(),
        "model_files": {model["name"]: model_files(client, model["name"]) for model in client.models()},
        "scores": list(client.score(PAIRS)),
    }
    for record in found["records"]:
        for stage in record["stages"]:
            del stage["seconds"]  # those of a cancelled run go on counting
    return json.loads(json.dumps(found))


def ending(job, client):
    """What a finished run has left, apart from its number."""
    result = job.result()
    for seed in result.get("seeds", ()):
        del seed["seconds"]
    return json.loads(json.dumps({"result": result | {"run": None}, "export": export(client)}))
