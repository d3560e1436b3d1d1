# From the repository root:
#   CPU:   docker build -f docker/Dockerfile -t deeprl .
#   CUDA:  docker build -f docker/Dockerfile -t deeprl:cuda --build-arg VARIANT=cu132 .
# torch's CUDA wheels carry their own libraries, so both start from the same small image.
FROM python:3.14-slim

ARG VARIANT=cpu
ARG UID=1000
ENV PYTHONUNBUFFERED=1

WORKDIR /src
COPY constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt \
        --index-url "https://download.pytorch.org/whl/${VARIANT}" --no-deps torch \
    && pip install --no-cache-dir --constraint constraints.txt torch
COPY pyproject.toml README.md ./
COPY conf conf
COPY deeprl deeprl
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --create-home --uid "${UID}" deeprl \
    && install -d -o deeprl /home/deeprl/runs

USER ${UID}
WORKDIR /home/deeprl
ENTRYPOINT ["deeprl"]
CMD ["train"]
