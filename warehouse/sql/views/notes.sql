-- One row per note that `pipeline note` added to a submission. Notes change no rank and no digest (a result's hash).
-- Grain: note_id
-- Storage: view
-- note_id: Identifies the note; later notes have higher ids.
-- noted_at: When it was written.
-- submission_id: The submission that it is about.
-- run_digest: The hash of the submission's result when the note was written.
-- kind: reproduced, could_not_reproduce, environment_note, regression_observed or issue.
-- text: The note.
select * from facts.notes order by note_id
