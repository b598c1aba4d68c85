#!/bin/sh
# Start metabot between the stand-ins. Only the budget is raised, or 50 guests would use it up.
set -eu
export METABOT_HOME="$BENCH_DATA_DIR" METABOT_DAILY_BUDGET_USD=10000
export METABOT_OWNER_ID="${BENCH_USERS%%,*}" METABOT_ALLOWED_USERS="$BENCH_USERS"
export METABOT_METRICS_PORT="$BENCH_FREE_PORT"
cd "$METABOT_HOME" # away from the checkout's .env
exec "$BENCH_PYTHON" -m metabot up
