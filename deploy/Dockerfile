# Build from the repository's root: docker build -f deploy/Dockerfile -t ysyry .
FROM python:3.11-slim

COPY . /src
RUN pip install --no-cache-dir /src \
    && useradd --create-home --uid 1000 ysyry \
    && install -d -o ysyry /data

USER ysyry
WORKDIR /data
ENV YSYRY_CORPUS=/data/corpus

# Compile the kernels now, so that a daemon does not on its first batch.
RUN ysyry ingest /src/examples --corpus /tmp/warm-up && rm -r /tmp/warm-up

ENTRYPOINT ["ysyry"]
