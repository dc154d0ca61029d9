-- One row per distinct API reply or input file in the archive, which keeps the raw bytes of what was read.
-- Grain: document
-- Storage: view
-- document: The SHA-256 of its bytes, in hex.
-- pack: The file under archive/packs that holds it.
-- position: The byte of that file at which the document starts, compressed as one zstd frame.
-- stored_bytes: The length of that frame.
-- size_bytes: The document's length before compression.
select * from facts.documents
