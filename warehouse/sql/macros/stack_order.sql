-- A sort key for versions of the evaluation software: v1.10 is newer than v1.9, and `unknown` is the oldest.
create or replace macro stack_order(stack_version) as
[try_cast(number as bigint) for number in regexp_extract_all(stack_version, '[0-9]+')]
