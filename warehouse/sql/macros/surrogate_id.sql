-- An id for something that has no id from NVIDIA, hashed from a text that identifies it. The id is the same in every
-- build, and negative so that it never equals an id of NVIDIA's. Null for a null text.
create or replace macro surrogate_id(identity) as -1 - ('0x' || left(md5(identity), 15))::bigint
