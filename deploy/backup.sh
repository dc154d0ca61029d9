#!/bin/sh
# Usage: backup.sh DATA_DIR BACKUP_DIR
# The backup holds all that the archive does: private rows, run logs and NVIDIA's baseline source.
set -eu

# Neither damage nor an archive that lacks some of the backup's lines may replace a good copy.
pipeline verify --data-dir "$1" --backup "$2"
mkdir -p -- "$2"
archive=$(CDPATH='' cd -- "$1/archive" && pwd)
backup=$(CDPATH='' cd -- "$2" && pwd)

# A repair takes things out of the archive. The first backup after one keeps every file that it replaces or removes.
set --
for repair in "$archive"/damaged/*; do
    if [ -d "$repair" ] && [ ! -d "$backup/archive/damaged/${repair##*/}" ]; then
        set -- --delete --backup --backup-dir "$backup/replaced/$(date -u +%Y%m%dT%H%M%SZ)-$$"
    fi
done

copy() {
    rsync --archive --exclude '*.new' "$@" "$archive/" "$backup/archive/"
}
# Packs come before the logs that name them, so the backup is sound wherever this is stopped.
copy "$@" --include /packs --exclude '/*'
copy "$@" --exclude /packs --exclude /damaged
# A running job may have added to the packs and the journal meanwhile. Repairs come last: until the backup has one, the
# next run still knows to keep what it replaces.
copy --include /packs --include /jobs --exclude '/*'
copy --include /damaged --exclude '/*'
