"""Load a folder of update files, label what is new, and write the labels that came, went or changed.

python export_changes.py FOLDER CHANGES.tsv
"""

import sys

import pnrelabel

folder, out = sys.argv[1:]
with pnrelabel.Client() as client:
    client.ingest("medline", folder)
    job = client.relabel()
    changes = client.diff(job.id, out=out)
print(f"run {job.id}: {changes['added']} added, {changes['removed']} removed")
