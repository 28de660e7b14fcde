FROM python:3.11-slim

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 pnrelabel

# The package reaches db/, ingest/, models/ and workers/ through symlinks, so it is built from the whole context.
RUN --mount=type=bind,target=/source --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /source/constraints.txt /source

USER 1000:1000
WORKDIR /home/pnrelabel
CMD ["pnrelabel", "--help"]
