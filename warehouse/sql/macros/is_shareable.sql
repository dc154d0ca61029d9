-- Whether an event of the feed may be shared, given whether its submission, its score and its users' names are public.
-- Each kind of event has its rule in warehouse/feed/kinds.py, and a kind without a rule is not shared.
create or replace macro is_shareable(kind, is_submission_public, is_score_public, are_names_public) as
case kind {{ sharing_rule_of_each_kind }} else false end
