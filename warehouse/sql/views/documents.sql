-- One row per distinct reply or file in the archive.
-- Grain: document
-- Storage: view
-- document: The SHA-256 of its bytes, in hex.
-- pack: The file under archive/packs that holds it.
-- position: The byte at which its zstd frame starts.
-- stored_bytes: The length of that frame.
-- size_bytes: The document's length before compression.
select * from facts.documents
