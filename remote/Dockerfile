FROM python:3.13-slim

RUN apt-get update -qq \
    && apt-get install -qq --no-install-recommends stunnel4 >/dev/null \
    && rm -r /var/lib/apt/lists/*

COPY tunnel /tunnel
RUN chmod a+r /tunnel
USER nobody
ENTRYPOINT ["sh", "/tunnel"]
