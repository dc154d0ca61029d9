-- Whether a board (a published ranking) tells us where a user stands: it has the user's row, or certainly lacks it. A
-- row that seems absent may have been rejected as invalid. unread_users lists the users of the rejected rows, with a
-- null for each row whose user is unknown and so could be anyone.
create or replace macro board_covers_user(unread_users, user_id, has_row) as
has_row or (list_count(unread_users) = len(unread_users) and not coalesce(list_contains(unread_users, user_id), false))
