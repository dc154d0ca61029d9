-- Whether a board is evidence of where a user stands: it has the user's row, or the row is certainly absent. The row
-- may have been quarantined instead. unread_users lists the users of the quarantined rows, with a null for each row
-- whose user is unknown and so could be anyone.
create or replace macro board_covers_user(unread_users, user_id, has_row) as
has_row or (list_count(unread_users) = len(unread_users) and not coalesce(list_contains(unread_users, user_id), false))
