#!/bin/sh
# Usage: backup.sh DATA_DIR BACKUP_DIR
# The backup holds all that the archive does: private rows, run logs and NVIDIA's baseline source.
set -eu

# Neither damage nor an archive that lacks some of the backup's lines may replace a good copy.
pipeline verify --data-dir "$1" --backup "$2"
mkdir -p -- "$2/archive"
archive=$(CDPATH='' cd -- "$1/archive" && pwd)
backup=$(CDPATH='' cd -- "$2" && pwd)
incoming=$backup/.incoming

# A repair takes things out of the archive. The first backup after one keeps every file that it replaces or removes.
set --
for repair in "$archive"/damaged/*; do
    if [ -d "$repair" ] && [ ! -d "$backup/archive/damaged/${repair##*/}" ]; then
        set -- --delete --backup --backup-dir "$backup/replaced/$(date -u +%Y%m%dT%H%M%SZ)-$$"
    fi
done

copy() {
    rsync --archive --exclude '*.new' "$@"
}

# The feed refers to the read log, and the read log to the journal and the packs. They are read in that order, so that a
# running job cannot leave a reference to something that was not copied.
rm -rf "$incoming"
copy --link-dest "$backup/archive" --exclude /packs --exclude /damaged --exclude '/reads*' --exclude '/jobs*' \
    "$archive/" "$incoming/"
for log in '/reads*' '/jobs*'; do
    copy --link-dest "$backup/archive" --include "$log" --exclude '/*' "$archive/" "$incoming/"
done

# They are put in place in the opposite order, so that the backup is sound wherever this script is stopped.
copy "$@" --include /packs --exclude '/*' "$archive/" "$backup/archive/"
for log in '/jobs*' '/reads*'; do
    copy "$@" --include "$log" --exclude '/*' "$incoming/" "$backup/archive/"
done
copy "$@" --exclude /packs --exclude /damaged "$incoming/" "$backup/archive/"

# Repairs come last. Until the backup has a repair's folder, the next run still knows to keep what it replaces.
copy --include /damaged --exclude '/*' "$archive/" "$backup/archive/"
rm -rf "$incoming"
