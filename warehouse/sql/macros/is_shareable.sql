-- Whether an event of the feed may be shared, given which of the things that it could rest on are public. Each kind
-- states its own rule in the list of kinds, and a kind that states none is not shared.
create or replace macro is_shareable(kind, is_submission_public, is_score_public, are_names_public) as
case kind {{ sharing_rule_of_each_kind }} else false end
