# Collects the leaderboard on GitHub's runners, and keeps the archive in this repository, under collector/.
# Copy it to .github/workflows/ in a PRIVATE copy of this project: the archive holds run logs and NVIDIA's baseline
# source, and the private rows of any job that had a token. docs/deploying.md has the steps.
# It uses only GitHub's own actions, by major version, so that a collector that is left alone still gets their fixes.
name: Collect

on:
  schedule:
    - cron: "23 * * * *" # Not on the hour, when GitHub delays and drops the most runs.
  workflow_dispatch:
    inputs:
      repair:
        description: Repair the archive first. What is damaged is set aside, and its reads are lost.
        type: boolean
        default: false

concurrency:
  group: collect
  cancel-in-progress: false

permissions: {}

env:
  PIPELINE_DATA_DIR: collector
  MAX_AGE: 4h # After this long without a good ingest, the webhook is told and the run fails.
  # Before you set this to "true", read docs/deploying.md#the-sites-terms. A Pages site is public even if its repository
  # is private, and then needs a paid plan.
  PUBLISH_PAGES: "false"
  SITE_URL: "" # Where the site is served, if not at https://OWNER.github.io/REPOSITORY/.

defaults:
  run:
    shell: bash

jobs:
  collect:
    name: Collect
    runs-on: ubuntu-latest
    timeout-minutes: 50
    permissions:
      contents: write # To push the archive.
    outputs:
      has_site: ${{ steps.site.outcome == 'success' }}
    steps:
      - name: Refuse a public repository
        env:
          IS_PRIVATE: ${{ github.event.repository.private }}
        run: |
          if [ "$IS_PRIVATE" != true ]; then
            echo "::error::The archive must not be public. Run this workflow in a private repository."
            exit 1
          fi

      - uses: actions/checkout@v6 # zizmor: ignore[unpinned-uses]
        with:
          ref: ${{ github.ref }} # The newest commit. A run that had to wait would get an older one by default.
          persist-credentials: true

      - uses: actions/setup-python@v6 # zizmor: ignore[unpinned-uses]
        with:
          python-version: "3.13"

      # Even without a cache, uv takes a fraction of pip's time.
      - name: Install
        run: |
          pip install --quiet --constraint constraints.txt uv
          uv pip install --quiet --python "$(command -v python)" \
            --constraint constraints.txt --build-constraint constraints.txt .

      # The key changes with every job, so a cache is found only if it belongs to this very archive.
      - name: Restore the warehouse
        uses: actions/cache/restore@v5 # zizmor: ignore[unpinned-uses]
        with:
          key: warehouse-${{ hashFiles('collector/archive/jobs/**') }}
          path: |
            collector/private
            collector/releases
            collector/warehouse.duckdb

      # The first run of each UTC day takes the daily steps, so a run that GitHub drops does not cost a day.
      - name: Decide on the daily steps
        id: day
        env:
          EVENT: ${{ github.event_name }}
        run: |
          journal=(collector/archive/jobs/*/*.jsonl)
          last_job_at=$(tail -n 1 "${journal[-1]}" | jq -r .line.started_at) || true
          if [ "$EVENT" = workflow_dispatch ] || [ "${last_job_at:0:10}" != "$(date -u +%F)" ]; then
            echo "is_daily=true" >> "$GITHUB_OUTPUT"
          fi

      - name: Repair
        if: inputs.repair
        run: pipeline repair

      # A first `notify` starts from now. If its push was lost, "now" has to come before this run's news.
      - name: Start the webhook's cursor
        env:
          PIPELINE_WEBHOOK_URL: ${{ secrets.PIPELINE_WEBHOOK_URL }}
        run: |
          if [ -n "$PIPELINE_WEBHOOK_URL" ] && [ -d collector/archive/feed ]; then
            # Without its cache, `notify` would replay the archive, and the ingest once more.
            { pipeline refresh && pipeline notify; } || echo "::warning::The webhook failed, and is tried again after the ingest."
          fi

      # Whatever a failed ingest has read is still committed. The last step decides whether the run fails.
      - name: Ingest
        run: timeout 30m pipeline ingest || echo "::warning::The ingest ended with exit code $?."

      # If this push is lost, nothing is cached or posted, and the next run finds the same news.
      - name: Push the archive
        id: push
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add collector
          git diff --cached --quiet && exit 0
          git commit --quiet --message "Collect"
          git push --quiet || { git pull --quiet --rebase && git push --quiet; }

      - name: Save the warehouse
        uses: actions/cache/save@v5 # zizmor: ignore[unpinned-uses]
        with:
          key: warehouse-${{ hashFiles('collector/archive/jobs/**') }}
          path: |
            collector/private
            collector/releases
            collector/warehouse.duckdb

      # If this push is lost, the next run posts the same message again.
      - name: Notify
        env:
          PIPELINE_WEBHOOK_URL: ${{ secrets.PIPELINE_WEBHOOK_URL }}
        run: |
          [ -n "$PIPELINE_WEBHOOK_URL" ] || exit 0
          pipeline notify --max-age "$MAX_AGE"
          git add collector
          git diff --cached --quiet && exit 0
          git commit --quiet --message "Notify"
          git push --quiet || { git pull --quiet --rebase && git push --quiet; }

      # An ingest reads no old pack, so without this step damage would show only once the cache is gone.
      - name: Verify
        id: verify
        if: ${{ !cancelled() && steps.push.outcome == 'success' && steps.day.outputs.is_daily == 'true' }}
        run: |
          pipeline verify && exit 0
          echo "::error::Restore the damaged files from git's history, or start a run with 'Repair the archive first'."
          exit 1

      - name: Write the site
        id: site
        if: ${{ !cancelled() && steps.verify.outcome == 'success' && env.PUBLISH_PAGES == 'true' }}
        env:
          REPOSITORY: ${{ github.repository }}
        run: |
          owner=${REPOSITORY%/*} name=${REPOSITORY#*/}
          host=${owner,,}.github.io
          [ "${name,,}" != "$host" ] || name="" # A repository that is named after the host is served at its top.
          pipeline report --out "$RUNNER_TEMP/site" --site-url "${SITE_URL:-https://$host/$name}"
          pipeline export --format duckdb --out "$RUNNER_TEMP/site/download"

      - name: Upload the site
        if: ${{ !cancelled() && steps.site.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v5 # zizmor: ignore[unpinned-uses]
        with:
          path: ${{ runner.temp }}/site

      - name: Check that the data is fresh
        if: ${{ !cancelled() && steps.push.outcome == 'success' }}
        run: pipeline status --max-age "$MAX_AGE"

  publish:
    name: Publish
    needs: collect
    if: ${{ !cancelled() && needs.collect.outputs.has_site == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      pages: write # To deploy the site.
      id-token: write # To prove to Pages where it comes from.
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v5 # zizmor: ignore[unpinned-uses]
