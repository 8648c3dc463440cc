#!/usr/bin/env bash
# Load this folder's bot into staging, check it against what is live, and promote it if nothing got worse.
# INTENTLY_DATABASE_URL names the database that the live servers use.
set -euo pipefail
cd "$(dirname "$0")"
author=${CI_AUTHOR:-$(git log -1 --format='%an, commit %h' 2>/dev/null || echo CI)}

intently import examples.csv --project staging --mode replace --author "$author"

baseline=()
if intently history --project live --limit 0 &>/dev/null; then baseline=(--baseline live); fi
intently evaluate test.csv --project staging ${baseline[@]+"${baseline[@]}"} --must-pass must_pass.jsonl \
    --min-coverage 0.8 --min-precision 0.9 --min-class-recall 0.5 --junit report.xml

intently promote --from staging --project live --author "$author"
