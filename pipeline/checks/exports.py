"""Check an exported folder's checksums and ranks. Neither check needs the archive that the export was built from."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.export.folder import read_checksums
from warehouse.archive.layout import CHECKSUMS, DataDir
from warehouse.checksums import file_sha256
from warehouse.models import build_models
from warehouse.quoting import path_literal
from warehouse.releases.draft import open_draft

# For each view, SQL that describes a row as two texts: whose rank it is (`subject`), and its `figures`. Scores are
# rounded to six decimals as NVIDIA's are, since the last bit of a computed score may differ between machines.
_RANKS = {
    "leaderboard": """select
        concat_ws(', ', definition, gpu, stack_version, username) as subject,
        concat('rank ', rank, printf(' with %.6f', published_sol_score), ' at ', latency_ms, ' ms') as figures""",
    "standings": """select
        concat_ws(', ', collection, gpu, stack_version, username) as subject,
        concat('rank ', coalesce(rank::text, 'none'), printf(' with %.6f', sol_score)) as figures""",
}


def check_checksums(export: DataDir) -> Iterator[tuple[str, str]]:
    listed = dict(read_checksums(export.root / CHECKSUMS))
    if not listed:
        yield str(export.root / CHECKSUMS), "it is missing or empty; an export is the whole folder"
    elif export.warehouse.exists() and export.warehouse.name not in listed:
        yield str(export.warehouse), f"{CHECKSUMS} does not list it"
    for name, digest in sorted(listed.items()):
        if not (path := export.root / name).is_file():
            yield str(path), "it is missing"
        elif file_sha256(path) != digest:
            yield str(path), f"it does not match its hash in {CHECKSUMS}"


def check_ranks(export: DataDir) -> Iterator[tuple[str, str]]:
    """Run our SQL models on the export's fact tables, and report each rank that differs from the export's views."""
    with TemporaryDirectory(prefix="pipeline-") as folder, open_draft(Path(folder, "ranks"), export.warehouse) as ours:
        build_models(ours)
        ours.execute(f"attach {path_literal(export.warehouse)} as export (read_only)")
        for view, select in _RANKS.items():
            differing = f"""with stated as ({select} from export.{view}), computed as ({select} from {view})
                select subject, stated.figures, computed.figures
                from (from stated except all from computed) as stated
                full join (from computed except all from stated) as computed using (subject)
                order by all"""
            for subject, stated, computed in ours.execute(differing).fetchall():
                yield subject, f"{view} has {stated or 'no such row'}, but its facts give {computed or 'none'}"
