FROM python:3.11-slim AS build
# "postgres,ray" adds shards, and "postgres,embed" text by meaning.
ARG EXTRAS=postgres
WORKDIR /source
COPY . .
RUN python -m venv /opt/vizinho \
    && /opt/vizinho/bin/pip install --no-cache-dir -c constraints.txt ".[${EXTRAS}]"

FROM python:3.11-slim
COPY --from=build /opt/vizinho /opt/vizinho
RUN useradd --uid 10001 --create-home vizinho \
    && install -d -o vizinho -g vizinho -m 700 /data
USER 10001
ENV PATH=/opt/vizinho/bin:$PATH \
    NUMBA_CACHE_DIR=/home/vizinho/kernels \
    HF_HOME=/data/huggingface \
    VIZINHO_HOST=0.0.0.0 \
    VIZINHO_PORT=8000 \
    VIZINHO_DATA_DIR=/data
# Compiles the kernels. On another kind of CPU the first start compiles them again.
RUN python -c "import vizinho.server"
# With /tmp a volume too, the container runs with --read-only.
VOLUME /data /tmp
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=2m \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['VIZINHO_PORT'])); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["vizinho"]
CMD ["serve"]
