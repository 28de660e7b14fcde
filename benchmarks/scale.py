"""Time `run` with a trained model on all subordinate concepts, and again after 1% more citations (Linux).

python -m benchmarks.scale desc2020.xml.gz corpus/ --model FOLDER --citations 100000 1000000 --host D000544

The corpus is repeated under new PMIDs. If FOLDER does not exist, a model is first trained into it from a tiny random
BERT, so that the neural passes cost little. Each stage is given as the seconds that its items took, added up over the
processes. Memory is the peak of our largest process.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import repeated
from benchmarks.processes import new_store, peak_megabytes, print_row, watch
from pnrelabel import Client
from pnrelabel.db.computed import trained
from pnrelabel.db.sql import mapping, value
from pnrelabel.models.recipe import SMALL_BACKBONE
from tests import servers

NEURAL = ("score",)
API = "import json, pnrelabel\nwith pnrelabel.Client() as client: print(json.dumps(client.{}.result()))"


def train_tiny_model(mesh, corpus, folder):
    import torch
    from transformers import AutoTokenizer, BertConfig, BertModel

    with new_store() as settings, Client(**settings) as client:
        tokenizer, bert = AutoTokenizer.from_pretrained(SMALL_BACKBONE), settings["home"] / "bert"
        tokenizer.save_pretrained(bert)
        torch.manual_seed(0)
        sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 32}
        BertModel(BertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(bert)
        client.ingest("mesh", mesh)
        client.ingest("medline", corpus)
        job = client.train(changes={"train.backbone": bert, "screen.embedder": bert, "train.epochs": 1})
        client.export_model(job.result()["model"], folder)


def by_command(settings, arguments, call):
    return watch(settings, [*servers.COMMAND, *arguments, "--json"])


def by_api(settings, arguments, call):
    return watch(settings, [sys.executable, "-c", API.format(call)])


def by_workers(settings, arguments, call):
    with servers.redis_server(settings["home"]) as url:
        settings = settings | {"broker_url": url}
        with servers.worker(settings, "ingest,cpu") as cpu, servers.worker(settings, "gpu") as gpu:
            printed, seconds, _ = by_command(settings, arguments, call)
            return printed, seconds, {"cpu": peak_megabytes(cpu.pid), "gpu": peak_megabytes(gpu.pid)}


WAYS = {"command": by_command, "API": by_api, "workers": by_workers}


def measure_dataset(settings, way):
    with Client(**settings) as client, client._store.begin() as db:
        embedder = trained.model(db).card.recipe.screen.embedder
    call = f"dataset(changes={ {'screen.embedder': embedder} })"
    printed, seconds, peak = WAYS[way](settings, ["dataset", "--set", f"screen.embedder={embedder}"], call)
    return {
        "seconds": seconds,
        "pairs": sum(n["pairs"] for n in json.loads(printed)["pairs"].values()),
        "peak_mb": peak,
    }


def measure(settings, way, arguments, medline):
    out = settings["home"] / "out"
    given = {"mesh": str(arguments.mesh), "medline": medline, "out": str(out), "model": str(arguments.model)}
    options = [f"--{name}={value}" for name, value in given.items()]
    printed, seconds, peak = WAYS[way](settings, ["run", *options], f"run(**{given})")
    result = json.loads(printed)
    with Client(**settings) as client, client._store.begin() as db:
        items = "extract(epoch FROM sum(finished_at - started_at))::float FROM items WHERE run_id = :run"
        stages = mapping(db, f"SELECT kind, {items} GROUP BY 1 ORDER BY min(id)", run=result["run"])
        total = "SELECT coalesce(sum((result->>:key)::bigint), 0)::bigint FROM items WHERE run_id = :run"
        scored, embedded = (value(db, total, run=result["run"], key=k) for k in ("pairs_scored", "articles_embedded"))
        sizes = mapping(db, "SELECT relname, pg_total_relation_size(relid) >> 20 FROM pg_stat_user_tables")
        cores, after = client.settings.processes, {}
        for name, write in (("export", client.export), ("report", client.report)):
            began = time.perf_counter()
            write(out / f"again.{'tsv' if name == 'export' else 'html'}")
            after[name] = time.perf_counter() - began
    pairs, neural = result["labels"]["candidates"], sum(stages.get(kind, 0) for kind in NEURAL)
    return {
        "seconds": seconds,
        **result["labels"],
        "scored": scored,
        "embedded": embedded,
        # The neural stages run one item at a time, with all the cores.
        "pairs_per_core_second_without_neural_stages": pairs / (seconds - neural) / cores,
        "pairs_per_core_second": pairs / seconds / cores,
        "peak_mb": peak,
        "stages": stages | after,
        "table_mb": {name: size for name, size in sizes.items() if size > 9},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("corpus", type=Path, help="a folder of PubMed XML, packed with gzip")
    parser.add_argument("--model", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--citations", type=int, nargs="+", help="by default, as many as the corpus has")
    parser.add_argument("--host", metavar="UI", help="a descriptor to give to every second citation")
    parser.add_argument("--by", nargs="+", choices=WAYS, default=["command"])
    parser.add_argument("--dataset", action="store_true", help="also time the building of a dataset")
    arguments = parser.parse_args()
    if not arguments.model.exists():
        train_tiny_model(arguments.mesh, arguments.corpus, arguments.model)
    records = repeated.real_records(arguments.corpus)
    for count in arguments.citations or [len(records)]:
        for way in arguments.by:
            with tempfile.TemporaryDirectory() as medline, new_store() as settings:
                repeated.write_files(Path(medline), records, 0, count, arguments.host)
                first = measure(settings, way, arguments, medline)
                print_row({"citations": count, "by": way, "ms_per_citation": 1000 * first["seconds"] / count, **first})
                repeated.write_files(Path(medline), records, count, count // 100, arguments.host)
                again = measure(settings, way, arguments, medline)
                print_row({"added": count // 100, "by": way, "share": again["seconds"] / first["seconds"], **again})
                if arguments.dataset:
                    print_row({"dataset_of": count, "by": way, **measure_dataset(settings, way)})


if __name__ == "__main__":
    main()
