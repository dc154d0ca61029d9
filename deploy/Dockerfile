# From the top of the project:
#   docker build --file deploy/Dockerfile --tag pipeline .
#   docker run --rm --volume pipeline:/data pipeline ingest
#   docker run --rm --volume pipeline:/data --env PIPELINE_WEBHOOK_URL pipeline notify --max-age 2h
FROM python:3.13-slim

WORKDIR /opt/pipeline
COPY pyproject.toml constraints.txt README.md ./
COPY pipeline pipeline
COPY schemas schemas
COPY sources sources
COPY warehouse warehouse
# A new volume takes its owner from the image's folder, so both places where one may be mounted must exist.
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --uid 10001 --no-log-init pipeline \
    && install --directory --owner pipeline --group pipeline --mode 750 /data /data/archive

USER 10001
WORKDIR /data
ENV PIPELINE_DATA_DIR=/data
VOLUME /data
ENTRYPOINT ["pipeline"]
CMD ["ingest"]
