-- One row per definition (a kernel to implement), with its current bounds.
-- family: The kind of operation, from the definition's type or tags.
-- description: NVIDIA's description of the operation.
-- tags: The source's tags.
-- gpus: The GPUs on which it is benchmarked.
-- case_count: How many cases it is timed on.
-- is_dummy_bound: Whether NVIDIA marks the bounds as placeholders, which gives no recomputed scores.
-- is_retired: Whether NVIDIA has removed it. Its results and board are kept, but count in no standings.
select * from core.definitions
