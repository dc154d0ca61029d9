import pytest
from filelock import FileLock

from tests.support.operations import start_from


@pytest.fixture
def own_copy(story, cli):
    start_from(cli, story.cli)
    return cli


def test_a_note_survives_a_rebuild_and_changes_nothing_else(story, own_copy):
    def other_views():
        return {name: rows for name, rows in own_copy.views().items() if name != "notes"}

    before, text = other_views(), "It's 2× slower\x1b[2J here"
    [row] = own_copy("note", story.ids.first, "--kind", "regression_observed", text, "--format", "json").rows
    assert (row["submission_id"], row["kind"], row["text"]) == (story.ids.first, "regression_observed", text)
    own_copy("rebuild")
    assert "regression_observed: It's 2× slower\\x1b[2J here" in own_copy("show", row["run_digest"]).out
    assert other_views() == before


def test_a_wrong_note_is_refused_before_the_lock_is_taken(story, own_copy):
    with FileLock(own_copy.data_dir / "job.lock"):
        own_copy("note", 999, "--kind", "issue", "text", expect=2)
        own_copy("note", story.ids.first, "--kind", "issue", " ", expect=2)
        own_copy("note", story.ids.first, "--kind", "praise", "text", expect=2)
        own_copy("note", story.ids.first, "--kind", "issue", "text", expect=75)
    assert own_copy.query("from notes") == []
