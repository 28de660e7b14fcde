"""What one worker has done, summed over its processes. PROMETHEUS_MULTIPROC_DIR must be set before this is imported."""

import sys

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, multiprocess

from pnrelabel.db.work.ledger import PLAN
from pnrelabel.workers import pipeline
from pnrelabel.workers.task import Task

# By the key of an item's result that each one adds up.
COUNTERS = {
    "articles_loaded": Counter("pnrelabel_articles_loaded", "Citations read from PubMed files and stored."),
    "articles_matched": Counter("pnrelabel_articles_matched", "Articles in which CO has looked for concepts."),
    "articles_embedded": Counter(
        "pnrelabel_articles_embedded", "Articles that the screen gave a vector, once for each item."
    ),
    "pairs_considered": Counter("pnrelabel_pairs_considered", "Candidate pairs of a label and an article."),
    "pairs_passed": Counter("pnrelabel_pairs_passed", "Pairs that were passed on to the encoder."),
    "pairs_scored": Counter("pnrelabel_pairs_scored", "Pairs that the encoder read; stored scores do not count."),
    "tokens": Counter("pnrelabel_tokens", "Tokens in the pairs that the encoder read."),
    "relabels": Counter("pnrelabel_relabels", "Relabels written."),
}
ITEM_SECONDS = Histogram(
    "pnrelabel_item_seconds", "Time of finished work items.", ["kind"], buckets=(0.1, 1, 10, 60, 300, 1800, 7200)
)
FAILURES = Counter("pnrelabel_item_failures", "Attempts at an item that ended in an error.", ["kind"])
GPU_MEMORY = Gauge(
    "pnrelabel_gpu_memory_bytes",
    "The `used` and `total` memory of the worker's GPU. Absent until it has worked on one.",
    ["memory"],
    multiprocess_mode="mostrecent",
)
ALL = (*COUNTERS.values(), ITEM_SECONDS, FAILURES, GPU_MEMORY)


def registry() -> CollectorRegistry:
    for kind in (PLAN, *pipeline.stages()):  # a rate misses the first rise of a series that did not begin at 0
        ITEM_SECONDS.labels(kind)
        FAILURES.labels(kind)
    summed = CollectorRegistry()
    multiprocess.MultiProcessCollector(summed)
    return summed


def record(task: Task, seconds: float) -> None:
    ITEM_SECONDS.labels(task.item.kind).observe(seconds)
    for key, counter in COUNTERS.items():
        counter.inc(task.result.get(key, 0))


def record_gpu() -> None:
    # Looked up and not imported: only a process whose item has loaded torch can be using a GPU.
    gpu_memory = getattr(sys.modules.get("pnrelabel.models.encoder.device"), "gpu_memory", None)
    if gpu_memory and (memory := gpu_memory()):
        for name, size in zip(("used", "total"), memory, strict=True):
            GPU_MEMORY.labels(name).set(size)
