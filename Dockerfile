FROM python:3.12-slim-trixie

# pg_dump and psql for backups, and git for importing a repository.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client git && rm -rf /var/lib/apt/lists/*
RUN pip install --no-cache-dir uv && useradd --create-home wakeiq && install -d -m 700 -o wakeiq /data

WORKDIR /app
COPY . .
RUN uv sync --frozen --no-dev --no-editable --no-cache

USER wakeiq
ENV PATH=/app/.venv/bin:$PATH WAKEIQ_DATA_DIR=/data HF_HOME=/data/models WAKEIQ_LOG_FORMAT=json
EXPOSE 8765
CMD ["wakeiq", "serve", "--host", "0.0.0.0"]
