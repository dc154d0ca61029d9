from pipeline.demo.server import Reply


def test_a_collection_that_no_tag_names_is_read_with_its_members(cli, stand_in, upstream):
    upstream.kernels[1]["tags"] = ["synthetic"]
    extra = {"id": 9, "name": "extra", "gpu_types": ["B200"], "kernel_count": 1}
    replies = {"/collections": {"collections": [extra]}, "/collections/9": extra | {"kernel_ids": [1]}}
    stand_in.intercept = lambda request: Reply.of({"data": replies[request.path]}) if request.path in replies else None
    cli("ingest", expect=None)
    assert cli.value("select collection from definitions where definition_id = 1") == "extra"
    assert "/leaderboard/collection/9/B200" in {request.path for request in stand_in.requests}
