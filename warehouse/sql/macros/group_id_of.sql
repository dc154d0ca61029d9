-- The id of a group: the definition, GPU and stack that one board ranks.
create or replace macro group_id_of(definition, gpu, stack_version) as hash(definition, gpu, stack_version)
