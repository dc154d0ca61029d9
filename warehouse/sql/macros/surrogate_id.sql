-- An id for something that NVIDIA gives none, from a text that identifies it. It is the same in every build, and
-- negative so that it never equals one of NVIDIA's. Null for a null text.
create or replace macro surrogate_id(identity) as -1 - ('0x' || left(md5(identity), 15))::bigint
