FROM python:3.11-slim

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 pnrelabel

# PyPI's torch needs NVIDIA's driver 580 and compute capability 7.5. For older ones, give the build cu126.
ARG TORCH_BUILD=""
RUN --mount=type=bind,source=constraints.txt,target=/constraints.txt --mount=type=cache,target=/root/.cache/pip \
    if [ -n "$TORCH_BUILD" ]; then \
        pip install --index-url "https://download.pytorch.org/whl/$TORCH_BUILD" "$(grep '^torch==' /constraints.txt)"; \
    fi

# The package reaches db/, ingest/, models/ and workers/ through symlinks, so it is built from the whole context.
RUN --mount=type=bind,target=/source --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /source/constraints.txt /source

USER 1000:1000
WORKDIR /home/pnrelabel
CMD ["pnrelabel", "--help"]
