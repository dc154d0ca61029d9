-- Whether a board tells where a user stands, given whose rows on it were quarantined and whether the user has one.
create or replace macro speaks_for(unread_users, user_id, has_row) as
has_row or (list_count(unread_users) = len(unread_users) and not coalesce(list_contains(unread_users, user_id), false))
