"""Have the workers relabel some descriptors, and give up at a deadline.

python relabel_with_deadline.py MINUTES DESCRIPTOR...
"""

import sys

import pnrelabel


def show(stages):
    print(", ".join(f"{stage['kind']} {stage['done']}/{stage['items']}" for stage in stages), file=sys.stderr)


minutes, *descriptors = sys.argv[1:]
with pnrelabel.Client() as client:
    job = client.relabel(descriptors=descriptors, detach=True)
    try:
        result = job.wait(show, timeout=60 * float(minutes))
    except TimeoutError:
        if job.cancel():
            sys.exit(f"run {job.id} was too slow and is cancelled; `pnrelabel runs retry {job.id}` goes on with it")
        result = job.wait()  # it ended just in time
    print(f"run {job.id} is published, with {result['labels']['relabels']} relabels")
