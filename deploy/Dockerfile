# One image for the service, Ray's head and its workers. Build it from the repository's root:
#   docker build -f deploy/Dockerfile -t covstab:0.2.0 .
FROM python:3.11.13-slim-bookworm

# KubeRay's probes call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

COPY deploy/requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY pyproject.toml README.md /src/
COPY core /src/core
COPY workers /src/workers
COPY service /src/service
RUN pip install --no-cache-dir --no-deps /src && pip check && rm -rf /src

# With ray_bootstrap_config.yaml in its home, a Ray head does not query the clouds' metadata services.
RUN useradd --uid 10001 --create-home covstab \
    && echo '{}' > /home/covstab/ray_bootstrap_config.yaml \
    && install -d -o covstab -m 0700 /var/lib/covstab
USER 10001
WORKDIR /home/covstab

ENV COVSTAB_STATE=/var/lib/covstab/state \
    NUMBA_CACHE_DIR=/home/covstab/numba \
    RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL= \
    RAY_ROTATION_MAX_BYTES=8388608 \
    RAY_task_oom_retries=3

EXPOSE 8000
CMD ["covstab", "serve", "--host", "0.0.0.0"]
