ARG BASE=python:3.13-slim

FROM ${BASE} AS build
COPY requirements/app.txt /requirements.txt
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --require-hashes --no-deps --only-binary :all: -r /requirements.txt \
    && /opt/venv/bin/pip uninstall --yes pip setuptools
# Copied as they are: building a wheel would fetch a build backend that has no hash.
COPY bot/envtriage /opt/app/envtriage
COPY parsers/envtriage_parsers /opt/app/envtriage_parsers
RUN /opt/venv/bin/python -m compileall -q /opt/app \
    && printf '#!/bin/sh\nexec python -m envtriage "$@"\n' > /opt/venv/bin/envtriage \
    && chmod +x /opt/venv/bin/envtriage

FROM ${BASE}
COPY --from=build /opt /opt
RUN useradd --uid 10001 --no-create-home envtriage && install -d -o envtriage /data
ENV PATH=/opt/venv/bin:$PATH PYTHONPATH=/opt/app PYTHONSAFEPATH=1
USER 10001
# The SQLite file goes into the working folder.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=20s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["envtriage"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
