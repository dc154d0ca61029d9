-- The id of a group: the kernel, GPU and stack (version of NVIDIA's evaluation software) that one board ranks.
create or replace macro group_id_of(definition, gpu, stack_version) as hash(definition, gpu, stack_version)
