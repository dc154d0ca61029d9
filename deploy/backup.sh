#!/bin/sh
# Usage: backup.sh DATA_DIR BACKUP_DIR
# The backup holds all that the archive does: private rows, run logs and NVIDIA's baseline source.
set -eu

# Damage must not replace a good copy.
pipeline verify --data-dir "$1"
mkdir -p "$2"
# A job writes a pack before the log names it, so beside a running job the logs are copied first.
rsync --archive --exclude /packs --exclude '*.new' "$1/archive/" "$2/archive/"
rsync --archive "$1/archive/packs/" "$2/archive/packs/"
