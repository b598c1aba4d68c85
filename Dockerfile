# Some engines read the whole image again for each step, so few steps follow the large layers.

FROM python:3.13-slim AS code
WORKDIR /app
COPY . .
RUN python -m compileall -q . && chmod -R a+rX .

FROM python:3.13-slim
WORKDIR /app
ENV PYTHONPATH=/app PYTHONUNBUFFERED=1 METABOT_HOME=/var/lib/metabot

# When a container restarts, its tmpfs takes the mode of the folder that it is mounted on.
# The font lets a chart have Chinese, Japanese and Korean labels.
RUN install -d -m 1777 /var/lib/metabot/run \
    && install -d -m 771 /jobs /workspaces \
    && install -d /usr/local/share/metabot \
    && echo "font.family: DejaVu Sans, WenQuanYi Micro Hei" >/usr/local/share/metabot/matplotlibrc \
    && apt-get update -qq \
    && apt-get install -qq --no-install-recommends fonts-wqy-microhei git >/dev/null \
    && rm -r /var/lib/apt/lists/*

# Bytecode is compiled here, the standard library's too: a read-only root cannot cache it later.
COPY requirements.lock /tmp/
RUN pip install --quiet --no-cache-dir --root-user-action=ignore --target /tmp/uv uv \
    && /tmp/uv/bin/uv pip install --quiet --system --no-cache --compile-bytecode \
        --requirement /tmp/requirements.lock \
    && python -m compileall -qq -j0 -x '/(site-packages|test|idlelib)/' /usr/local/lib/python3.13 \
    && rm -r /tmp/uv /tmp/requirements.lock

COPY --from=code /app .
USER nobody
