# The service and the dashboard. Fine-tuning, which needs PyTorch, is done elsewhere.
ARG PYTHON=python:3.11-slim-bookworm

FROM ${PYTHON} AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE NOTICE constraints.txt ./
COPY absa_model absa_model
COPY streamer streamer
RUN python3 -m venv /opt/absa
RUN /opt/absa/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt .

FROM ${PYTHON}
RUN useradd --uid 10001 --create-home absa
COPY --from=build /opt/absa /opt/absa
# Inside a container, loopback cannot be reached. The dashboard refuses this address without a token.
ENV PATH=/opt/absa/bin:$PATH ABSA_METRICS_HOST=0.0.0.0 ABSA_DASHBOARD_HOST=0.0.0.0
USER 10001:10001
WORKDIR /home/absa
EXPOSE 9464 8050
# For `absa run`. For `absa dashboard`, set HEALTH_PORT to its port.
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD python3 -c "import http.client as h; c = h.HTTPConnection('127.0.0.1', ${HEALTH_PORT:-${ABSA_METRICS_PORT:-9464}}, 5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"
ENTRYPOINT ["absa"]
CMD ["run"]
