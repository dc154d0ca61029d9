# Collects the leaderboard on GitHub's runners, and keeps the archive in this repository, under collector/.
# Copy it to .github/workflows/ in a PRIVATE copy of this project: the archive holds run logs and NVIDIA's baseline
# source, and the private rows of any job that had a token. docs/deploying.md has the steps.
# It uses only GitHub's own actions, by major version, so that a collector that is left alone still gets their fixes.
name: Collect

on:
  schedule:
    - cron: "23 * * * *" # Not on the hour, when GitHub delays and drops the most runs.
  workflow_dispatch:

concurrency:
  group: collect
  cancel-in-progress: false

permissions: {}

env:
  PIPELINE_DATA_DIR: collector
  # Read the site's terms before you set this to "true": they have a non-commercial clause, and grant no explicit
  # permission to collect or republish. A Pages site is public even if its repository is private.
  PUBLISH_PAGES: "false"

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
          if [ "$IS_PRIVATE" = false ]; then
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
          cache: pip
          cache-dependency-path: constraints.txt

      - name: Install
        run: pip install --quiet --constraint constraints.txt .

      # The key changes with every job, so a cache is found only if it belongs to this very archive.
      - name: Restore the warehouse
        uses: actions/cache/restore@v5 # zizmor: ignore[unpinned-uses]
        with:
          key: warehouse-${{ hashFiles('collector/archive/jobs/**') }}
          path: |
            collector/private
            collector/releases
            collector/warehouse.duckdb

      # A first `notify` starts from now. If its push was lost, "now" has to come before this run's news.
      - name: Start the webhook's cursor
        env:
          PIPELINE_WEBHOOK_URL: ${{ secrets.PIPELINE_WEBHOOK_URL }}
        run: |
          if [ -n "$PIPELINE_WEBHOOK_URL" ] && [ -d collector/archive/feed ]; then
            pipeline notify || echo "::warning::The webhook failed, and is tried again after the ingest."
          fi

      # Whatever a failed ingest has read is still committed. The last step decides whether the run fails.
      - name: Ingest
        id: ingest
        run: |
          timeout 30m pipeline ingest --format json > "$RUNNER_TEMP/summary.json" ||
            echo "::warning::The ingest ended with exit code $?."
          echo "has_news=$(jq '.[0].has_news' "$RUNNER_TEMP/summary.json")" >> "$GITHUB_OUTPUT"

      # If this push is lost, nothing is cached or posted, and the next run finds the same news.
      - name: Push the archive
        id: push
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add collector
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

      # If this push is lost, the next run posts the same events again.
      - name: Notify
        env:
          PIPELINE_WEBHOOK_URL: ${{ secrets.PIPELINE_WEBHOOK_URL }}
        run: |
          [ -n "$PIPELINE_WEBHOOK_URL" ] || exit 0
          pipeline notify
          git add collector
          git diff --cached --quiet && exit 0
          git commit --quiet --message "Notify"
          git push --quiet || { git pull --quiet --rebase && git push --quiet; }

      - name: Write the site
        id: site
        if: >-
          !cancelled() && steps.push.outcome == 'success' && env.PUBLISH_PAGES == 'true'
          && (steps.ingest.outputs.has_news == 'true' || github.event_name == 'workflow_dispatch')
        run: |
          pipeline report --out "$RUNNER_TEMP/site"
          pipeline export --format duckdb --out "$RUNNER_TEMP/site/download"

      - name: Upload the site
        if: ${{ !cancelled() && steps.site.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v4 # zizmor: ignore[unpinned-uses]
        with:
          path: ${{ runner.temp }}/site

      - name: Check that the data is fresh
        if: ${{ !cancelled() && steps.push.outcome == 'success' }}
        run: pipeline status --max-age 4h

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
      - uses: actions/deploy-pages@v4 # zizmor: ignore[unpinned-uses]
