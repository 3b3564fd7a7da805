# From the repository's root: docker build --file infra/Dockerfile --tag vsum:0.2.0 .
FROM python:3.14.8-slim-trixie

ENV PYTHONUNBUFFERED=1 DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false

# Without these, the sheets would spell names in other scripts in Latin letters.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-dejavu-core fonts-noto-core fonts-wqy-microhei libfribidi0 \
    && rm -r /var/lib/apt/lists

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY vsum /src/vsum
COPY flows /src/flows
COPY tasks /src/tasks
COPY vsum_core /src/vsum_core
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[dask]" \
    && rm -r /src \
    && useradd --create-home --uid 10001 vsum

USER 10001
WORKDIR /home/vsum
COPY deployments deployments
CMD ["vsum", "--help"]
